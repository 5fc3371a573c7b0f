package browser

import (
	"strings"

	"github.com/bulksniff/bulksniff/sniff/internal/ascii"
	"github.com/bulksniff/bulksniff/sniff/internal/coding"
)

var firefox = model{
	label:     firefoxLabel,
	sniff:     firefoxSniff,
	documents: firefoxDocuments,
	downloads: firefoxDownloads,
	codings:   firefoxCodings,

	guessesParts: true,
}

// firefoxLabel takes the last valid type, as Fetch does. If there is none, an older parser reads the last header alone,
// and takes the last value that has a slash before any space or semicolon.
func firefoxLabel(types, options []string) (string, sniffing) {
	mediaType := lastType(combine(types), func(value string) string {
		t := trim(before(value, ";"))
		if major, minor, _ := strings.Cut(t, "/"); isToken(major) && isToken(minor) && t != "*/*" {
			return t
		}
		return ""
	})
	if mediaType == "" {
		mediaType = lastType(last(types), func(value string) string {
			if t := before(value, " \t;"); strings.Contains(t, "/") && t != "*/*" {
				return t
			}
			return ""
		})
	}
	if mediaType == "" || mediaType == "application/x-unknown-content-type" {
		return mediaType, sniffUnlessNosniff(options)
	}
	return mediaType, never
}

// firefoxSniff does not skip a form feed, and needs no space after the start of a comment.
func firefoxSniff(window []byte) string {
	return sniffMarkup(window, " \t\n\r", func(tag string, rest []byte) bool {
		return tag == "!--" || startsWithTerminator(rest)
	})
}

func firefoxDocuments(mediaType string) Kind {
	switch mediaType {
	case "application/mathml+xml", "application/rdf+xml", "application/vnd.wap.xhtml+xml":
		return XML
	case "multipart/x-mixed-replace":
		return Multipart
	}
	return commonDocuments(mediaType)
}

// firefoxDownloads takes any first word for an attachment, except "inline" and one that starts with "filename".
func firefoxDownloads(dispositions []string) bool {
	word := before(trim(dispositions[0]), " \t;")
	return word != "" && !ascii.EqualFold(word, "inline") && !ascii.HasPrefixFold(word, "filename")
}

// firefoxCodings splits values at white space too, and passes over those that it does not know.
func firefoxCodings(encodings []string, _ *coding.Body) []coding.Coding {
	return coding.Known(coding.Parse(strings.FieldsFunc(combine(encodings), isBlank)...))
}
