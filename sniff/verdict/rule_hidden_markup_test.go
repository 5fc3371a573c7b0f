package verdict_test

import (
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
		{"a.hbs", file, page, "", ""},
		{"a.vue", file, "<script>export default {}</script>", "", ""},
		{"a.php", "application/x-httpd-php", page, "", ""},
		{"a", "text/x-unheard", page, "", ""},
		{"a", "application/x-unheard", page, "", ""},
	})
}
