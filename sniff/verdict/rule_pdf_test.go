package verdict_test

import (
	"testing"

	"github.com/bulksniff/bulksniff/sniff/verdict"
)

func TestPDF(t *testing.T) {
	runCases(t, verdict.Options{}, []ruleCase{
		{"a.pdf", "application/pdf", document, "pdf:info", ""},
		{"a.pdf", file, document, "pdf:info", ""},
		{"a.pdf", "application/pdf", "junk\n" + document, "pdf:info", ""},
		{"a", none, document, "pdf:info missing-type:medium", "application/pdf (high)"},
		{"cold/a.pdf", "application/pdf", "", "pdf:info", ""},

		{"a.txt", "text/plain", "%PDF-1.4 is how such a file starts.\n", "", ""},
	})
}
