package verdict_test

import (
	"testing"

	"github.com/bulksniff/bulksniff/sniff/verdict"
)

func TestSniffedAsDocument(t *testing.T) {
	runCases(t, verdict.Options{}, []ruleCase{
		{"a", none, page, "sniffed-as-document:high scriptable:medium missing-type:medium", "text/plain (high)"},
		{"a", "", scriptPage, "sniffed-as-document:high script-seen:high missing-type:medium", "text/plain (high)"},
		{"a", "html", "<p>Hi", "sniffed-as-document:high scriptable:medium missing-type:medium", "text/plain (review)"},
		{"a.xml", none, note, "sniffed-as-document:high scriptable:low missing-type:medium", "text/plain (high)"},
		{"a", "*/*", page, "sniffed-as-document:high scriptable:medium missing-type:medium", "text/plain (high)"},
		{"a", "unknown/unknown", page, "sniffed-as-document:high scriptable:medium generic-type:medium", "text/plain (high)"},
		{"a", none + " | Content-Encoding: gzip", gzipped(page), "sniffed-as-document:high scriptable:medium missing-type:medium", "text/plain (high)"},
		{"a", none, "<html>\x00<p>", "sniffed-as-document:high scriptable:medium missing-type:medium", "application/octet-stream, attachment (review)"},
		{"site/a", none, scriptPage, "sniffed-as-document:high missing-type:medium", "text/html (high)"},
		{"a", file, page, "sniffed-as-document:medium scriptable:medium", "text/plain (high)"},
		{"a.unheard", file, note, "sniffed-as-document:low scriptable:low", "text/plain (high)"},

		{"a", none + " | X-Content-Type-Options: nosniff", page, "missing-type:medium", "text/plain (high)"},
		{"a", none, drawing, "missing-type:medium", "text/plain (high)"},
		{"a", file, prose, "", ""},
		{"cold/a", file, "", "", ""},
	})
}
