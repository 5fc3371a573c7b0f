package active

import (
	"strings"

	"github.com/bulksniff/bulksniff/sniff/internal/ascii"
)

const scriptURL = "a javascript: URL"

// visible keeps only the printable ASCII of s. Browsers drop some white space from URLs, and undefined entities from
// any attribute, so what they see is between s and this.
func visible(s string) string {
	return strings.Map(func(r rune) rune {
		if r <= ' ' || r > '~' {
			return -1
		}
		return r
	}, s)
}

// schemeOf returns what stands before a URL's colon, or "" if the URL is relative. A leftover "&" counts as a colon,
// since a browser may decode a reference that the tokenizer did not.
func schemeOf(url string) string {
	end := strings.IndexAny(url, ":&/?#")
	if end < 0 || url[end] != ':' && url[end] != '&' {
		return ""
	}
	if url[end] == '&' && !strings.ContainsAny(url[end:], ":#;") {
		return ""
	}
	return ascii.Lower(visible(url[:end+1]))
}

func isScriptURL(url string) bool {
	scheme := schemeOf(url)
	return scheme == "javascript:" || scheme == "vbscript:"
}

func (f *findings) checkURL(elementName, url string) {
	switch scheme := schemeOf(url); {
	case isScriptURL(url):
		f.found(scriptURL)
	case elementName == "use" && !strings.HasPrefix(url, "#"):
		f.doubt("a use element that copies from another document") // event handlers come along
	case scheme == "", inertSchemes[scheme]:
	case imageElements[elementName]: // an image runs no script, wherever it is from
	case scheme == "data:" && isRasterData(url):
	default:
		f.doubtName("a URL not known to be inert", scheme)
	}
}

func isRasterData(url string) bool {
	for _, format := range [...]string{"png", "jpeg", "gif", "webp", "x-icon"} {
		if ascii.HasPrefixFold(url, "data:image/"+format+";base64,") {
			return true
		}
	}
	return false
}
