package browser

import (
	"slices"
	"strings"

	"github.com/bulksniff/bulksniff/sniff/internal/ascii"
)

// sandboxed reports whether any policy of the Content-Security-Policy headers keeps script out of the origin.
//
// Other directives do not count. What script-src leaves open depends on what else the origin serves.
func sandboxed(headers []string) bool {
	for _, header := range headers {
		for policy := range strings.SplitSeq(header, ",") {
			if policySandboxes(policy) {
				return true
			}
		}
	}
	return false
}

func policySandboxes(policy string) bool {
	for directive := range strings.SplitSeq(policy, ";") {
		if !ascii.HasPrefixFold(strings.TrimSpace(directive), "sandbox") {
			continue
		}
		// Engines drop a directive with such a byte, or split it in ways of their own.
		if strings.ContainsFunc(directive, func(r rune) bool { return r != '\t' && (r < ' ' || r > '~') }) {
			return false
		}
		words := strings.Fields(ascii.Lower(directive))
		if words[0] != "sandbox" {
			continue
		}
		// The first sandbox directive of a policy is the one that counts.
		return !slices.Contains(words, "allow-scripts") || !slices.Contains(words, "allow-same-origin")
	}
	return false
}
