package verdict_test

import (
	"strings"
	"testing"

	"github.com/bulksniff/bulksniff/sniff/verdict"
)

func TestHiddenMarkup(t *testing.T) {
	runCases(t, verdict.Options{}, []ruleCase{
		{"a.jpg", "image/jpeg", page, "hidden-markup:medium", ""},
		{"a.html", "image/jpeg", scriptPage, "hidden-markup:medium", ""},
		{"a.png", "image/png", "\xef\xbb\xbf<!-- c -->" + scriptSVG, "hidden-markup:medium", ""},
		{"a.gif", file, "<img src=x onerror=alert(1)>", "hidden-markup:medium", ""},
		{"a.pdf", "application/pdf", page, "hidden-markup:medium", ""},
		{"a.zip", "application/zip", page + archive, "hidden-markup:medium", ""},
		{"a.js", "text/javascript", page, "hidden-markup:medium", ""},
		{"a.json", "application/json | Content-Encoding: gzip", gzipped(page), "hidden-markup:medium", ""},
		{"a", "image/x-unheard", page, "hidden-markup:medium", ""},
		{"site/a.svg", "image/png", drawing, "hidden-markup:medium", "image/svg+xml (high)"},
		{"site/a.jpg", "image/jpeg", page, "hidden-markup:medium", "text/html (review)"},

		{"a.md", "text/markdown", page, "", ""},
		{"a.jpg", "text/plain", page, "", ""},
		{"a.jsx", "text/javascript", "<div>{name}</div>", "", ""},
		{"a.tsv", "text/tab-separated-values", "<p>Good</p>\t1\n<p>Bad</p>\t0\n", "", ""},
		{"a.hbs", file, page, "", ""},
		{"a.vue", file, "<script>export default {}</script>", "", ""},
		{"a.php", "application/x-httpd-php", page, "", ""},
		{"a", "text/x-unheard", page, "", ""},
		{"a", "application/x-unheard", page, "", ""},
	})
}

func TestHiddenMarkupAdvisesWhatItProposes(t *testing.T) {
	for name, want := range map[string]string{
		"a.html": "do not relabel it.", "site/a.html": "Store it as text/html.", "site/a.jpg": "If it is a saved error response",
	} {
		v := judge(t, verdict.Options{}, ruleCase{name: name, label: "image/jpeg", body: page}.input())
		if len(v.Findings) != 1 || !strings.Contains(v.Findings[0].Message, want) {
			t.Errorf("%s: got %v, want %q", name, v.Findings, want)
		}
	}
}
