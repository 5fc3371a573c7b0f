package report

import "github.com/bulksniff/bulksniff/sniff/verdict"

var knownRules = verdict.Rules()

// helpFor also answers for a rule that only a later release has.
func helpFor(rule verdict.Rule) verdict.RuleInfo {
	for _, info := range knownRules {
		if info.Rule == rule {
			return info
		}
	}
	return verdict.RuleInfo{
		Rule: rule, Title: "Unknown rule", Mislabels: true, Severity: verdict.Medium,
		When: "This release of bulksniff does not have the rule.", Advice: "Upgrade bulksniff to see its advice.",
	}
}
