package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bulksniff/bulksniff/sniff/verdict"
)

func (a *app) rulesCommand() *cobra.Command {
	var format proseFormat
	cmd := &cobra.Command{
		Use:       "rules [RULE]",
		Short:     "Say what each rule means and what to do about it",
		Example:   "  bulksniff rules\n  bulksniff rules hidden-markup",
		ValidArgs: namesOf(ruleNames()),
		RunE: func(cmd *cobra.Command, args []string) error {
			switch len(args) {
			case 0:
				return a.listRules(format)
			case 1:
				return a.showRule(args[0], format)
			}
			return usageError(cmd, errors.New("name one rule, or none to list them all"))
		},
	}
	format.register(cmd.Flags())
	completeChoices(cmd)
	return cmd
}

func ruleNames() (names []verdict.Rule) {
	for _, info := range verdict.Rules() {
		names = append(names, info.Rule)
	}
	return names
}

func ruleNamed(name verdict.Rule) (verdict.RuleInfo, bool) {
	if i := slices.Index(ruleNames(), name); i >= 0 {
		return verdict.Rules()[i], true
	}
	return verdict.RuleInfo{}, false
}

// ruleJSON is a [verdict.RuleInfo] with the names that the output has.
type ruleJSON struct {
	Rule         verdict.Rule     `json:"rule"`
	Title        string           `json:"title"`
	Mislabels    bool             `json:"mislabels"`
	Severity     verdict.Severity `json:"severity"`
	SeverityText string           `json:"severity_text"`
	When         string           `json:"when"`
	Advice       string           `json:"advice"`
}

func (a *app) listRules(format proseFormat) error {
	var list []ruleJSON
	rows := [][]cell{{{"RULE", inkBold}, {"USUALLY", inkBold}, {"MEANING", inkBold}}}
	for _, info := range verdict.Rules() {
		list = append(list, ruleJSON(info))
		rows = append(rows, []cell{{text: string(info.Rule)}, {info.Severity.String(), severityInk(info.Severity)}, {text: info.Title}})
	}
	if format == proseJSON {
		return a.printJSON(list)
	}
	p := newPage(a.stdout)
	p.table(rows)
	p.blank()
	p.paragraph(0, cell{"'bulksniff rules RULE' says when a rule fires and what to do about it.", inkFaint})
	return p.flush()
}

func (a *app) showRule(name string, format proseFormat) error {
	info, ok := ruleNamed(verdict.Rule(strings.ToLower(name)))
	if !ok {
		return fmt.Errorf("unknown rule %q: use %s", name, listOf(ruleNames()))
	}
	if format == proseJSON {
		return a.printJSON(ruleJSON(info))
	}
	mislabeled := "no"
	if info.Mislabels {
		mislabeled = "yes"
	}
	p := newPage(a.stdout)
	p.paragraph(0, cell{string(info.Rule) + ": " + info.Title, inkBold})
	p.blank()
	p.table([][]cell{
		{{"Fires when", inkBold}, {text: info.When}},
		{{"Severity", inkBold}, {text: info.SeverityText}},
		{{"Mislabeled", inkBold}, {text: mislabeled}},
		{{"What to do", inkBold}, {text: info.Advice}},
	})
	return p.flush()
}
