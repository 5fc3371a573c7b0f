package browser

import (
	"bytes"
	"slices"
	"strings"

	"github.com/bulksniff/bulksniff/sniff/internal/ascii"
	"github.com/bulksniff/bulksniff/sniff/internal/coding"
)

// WebKitGTK leaves HTTP and sniffing to libsoup, so this model says nothing certain about Safari.
var webKitGTK = model{
	label:     webKitLabel,
	sniff:     webKitSniff,
	documents: webKitDocuments,
	downloads: webKitDownloads,
	codings:   webKitCodings,
}

// webKitLabel reads the last header alone, and knows nothing of lists: libsoup drops a type that has a space or other
// than one slash, and WebKit cuts what is left at a comma or tab.
func webKitLabel(types, options []string) (string, sniffing) {
	label := trim(before(last(types), ";"))
	if strings.Count(label, "/") != 1 || strings.Contains(label, " ") {
		label = ""
	}
	mediaType, sniffs := ascii.Lower(label), never
	switch {
	case mediaType == "", mediaType == "*/*", mediaType == "unknown/unknown", mediaType == "application/unknown":
		sniffs = always
	case label == "text/plain":
		sniffs = ifBinary
	case mediaType == "text/html":
		sniffs = ifFeed
	}
	if trim(last(options)) == "nosniff" {
		if sniffs == ifFeed {
			sniffs = never
		} else if sniffs != never {
			sniffs = forbidden
		}
	}
	return before(mediaType, ",\t"), sniffs
}

// webKitSniff takes any white space, or none, between "<!DOCTYPE" and "html".
func webKitSniff(window []byte) string {
	const space, doctype = " \t\n\f\r", "<!doctype"
	if rest := bytes.TrimLeft(window, space); ascii.HasPrefixFold(rest, doctype) {
		rest = bytes.TrimLeft(rest[len(doctype):], space)
		if ascii.HasPrefixFold(rest, "html") && startsWithTerminator(rest[len("html"):]) {
			return "text/html"
		}
	}
	return sniffMarkup(window, space, func(_ string, rest []byte) bool { return startsWithTerminator(rest) })
}

// feedType returns the type that libsoup gives to text/html whose first element is a feed's, or "". The document is
// then parsed as XML, where other markup is active than in HTML.
func feedType(window []byte) string {
	rest := bytes.TrimPrefix(window, []byte("\xef\xbb\xbf"))
	for {
		rest = bytes.TrimLeft(rest, " \t\n\r")
		starts := func(s string) bool { return bytes.HasPrefix(rest, []byte(s)) }
		switch {
		case starts("<!--"):
			_, rest, _ = bytes.Cut(rest[len("<!--"):], []byte("-->"))
		case starts("<!"):
			_, rest, _ = bytes.Cut(rest, []byte(">"))
		case starts("<?"):
			_, rest, _ = bytes.Cut(rest[len("<?"):], []byte("?>"))
		case starts("<rss"), starts("<rdf:RDF"):
			return "application/rss+xml"
		case starts("<feed"):
			return "application/atom+xml"
		default:
			return ""
		}
	}
}

func webKitDocuments(mediaType string) Kind {
	switch mediaType {
	case "application/rss+xml", "application/atom+xml", "application/vnd.wap.xhtml+xml":
		return XML
	case "text/xsl":
		return HTML
	case "multipart/x-mixed-replace":
		return Multipart
	}
	return commonDocuments(mediaType)
}

// webKitDownloads knows only the exact word "attachment".
func webKitDownloads(dispositions []string) bool {
	return ascii.EqualFold(strings.Trim(before(combine(dispositions), ";"), " \t\v\f"), "attachment")
}

// webKitCodings undoes nothing if one value is unknown, as zstd and names in upper case are. It passes over gzip and
// deflate if the bytes are in neither.
func webKitCodings(encodings []string, body *coding.Body) []coding.Coding {
	list := coding.Parse(encodings...)
	names := combine(encodings)
	if slices.Contains(list, coding.Unknown) || slices.Contains(list, coding.Zstd) || names != ascii.Lower(names) {
		return nil
	}
	if body == nil || len(list) > coding.MaxLayers {
		return list
	}
	var undone []coding.Coding
	for _, c := range slices.Backward(list) {
		with := append([]coding.Coding{c}, undone...)
		if c == coding.Brotli || body.Decode(with).Status != coding.NotEncoded {
			undone = with
		}
	}
	return undone
}
