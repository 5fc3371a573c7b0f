package verdict_test

import (
	"testing"

	"github.com/bulksniff/bulksniff/sniff/verdict"
)

func TestDisguisedDocument(t *testing.T) {
	runCases(t, verdict.Options{}, []ruleCase{
		{"a", "text/html", jpeg, "disguised-document:high scriptable:medium wrong-type:medium", "image/jpeg (high)"},
		{"a.png", "image/svg+xml", png, "disguised-document:high scriptable:medium wrong-type:medium", "image/png (high)"},
		{"a", "text/html", record, "disguised-document:high scriptable:medium wrong-type:medium", "application/json (review)"},
		{"a.txt", "text/html", prose, "disguised-document:high scriptable:medium", "text/plain (high)"},
		{"a.jpg", "text/html", scriptPage, "disguised-document:high script-seen:high", "text/plain (review)"},
		{"a.png", "image/svg+xml", scriptSVG, "disguised-document:high script-seen:high", "text/plain (review)"},
		{"a.js", "text/html", program, "disguised-document:high scriptable:medium wrong-type:medium", "text/javascript (review)"},
		{"a", "image/png,text/html", scriptPage, "disguised-document:high script-seen:high", "text/plain (high)"},
		{"a", "image/png | Content-Type: text/html", page, "disguised-document:high scriptable:medium", "text/plain (high)"},
		{"a.png", "text/html;,image/png", png, "disguised-document:high scriptable:medium", "image/png (high)"},
		{"cold/a.jpg", "text/html", "", "disguised-document:high scriptable:medium", "application/octet-stream, attachment (review)"},
		{"site/a.css", "text/html", style, "disguised-document:high wrong-type:medium", "text/css (high)"},
		{"site/a.html", "image/png,text/html", page, "disguised-document:high", "text/html (high)"},
		{"a.html", file, png, "disguised-document:high scriptable:medium wrong-type:medium", "image/png (high)"},
		{"a.txt", "text/xml", note, "disguised-document:high scriptable:low", "text/plain (review)"},
		{"a.log", "text/html", page, "disguised-document:high scriptable:medium", "text/plain (review)"},

		{"fonts.conf", "text/xml", note, "scriptable:low", "attachment (review)"},
		{"index.php", "text/html", page, "scriptable:medium", "attachment (review)"},
		{"a.html.gz", "text/html | Content-Encoding: gzip", gzipped(page), "scriptable:medium", "attachment (review)"},
		{"a.html", "text/html, text/html", page, "scriptable:medium", "attachment (review)"},
		{"site/blog/node.js", "text/html", page, "", ""},
	})
}
