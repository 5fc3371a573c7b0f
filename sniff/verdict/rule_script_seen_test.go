package verdict_test

import (
	"testing"

	"github.com/bulksniff/bulksniff/sniff/verdict"
)

func TestScriptSeen(t *testing.T) {
	runCases(t, verdict.Options{}, []ruleCase{
		{"a.html", "text/html", scriptPage, "script-seen:high", "attachment (review)"},
		{"a.svg", "image/svg+xml", scriptSVG, "script-seen:high", "attachment (review)"},
		{"a.svg", `image/svg+xml | Content-Disposition: inline; filename="logo.svg"`, scriptSVG, "script-seen:high", `attachment; filename="logo.svg" (review)`},
		{"a.html", "text/html | Content-Encoding: br", brotlied(scriptPage), "script-seen:high", "attachment (review)"},
		{"a.svgz", file, gzipped(scriptSVG), "script-seen:high", "attachment (review)"},

		{"site/a.html", "text/html", scriptPage, "", ""},
		{"site/a.svg", file, scriptSVG, "", ""},
		{"a.html", "text/html | Content-Disposition: attachment", scriptPage, "", ""},
		{"a.html", "text/plain", scriptPage, "", ""},
	})
}
