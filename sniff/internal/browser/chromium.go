package browser

import (
	"slices"
	"strings"

	"github.com/bulksniff/bulksniff/sniff/internal/ascii"
	"github.com/bulksniff/bulksniff/sniff/internal/coding"
)

var chromium = model{
	label:     chromiumLabel,
	sniff:     chromiumSniff,
	documents: chromiumDocuments,
	downloads: chromiumDownloads,
	codings:   chromiumCodings,
}

// chromiumLabel takes the last value that has a slash before any space, semicolon or comment.
func chromiumLabel(types, options []string) (string, sniffing) {
	mediaType := lastType(combine(types), func(value string) string {
		if t := before(value, " \t;("); value != "*/*" && strings.Contains(t, "/") {
			return t
		}
		return ""
	})
	switch mediaType {
	case "", "*/*", "unknown/unknown", "application/unknown":
		return mediaType, sniffUnlessNosniff(options)
	}
	return mediaType, never
}

// chromiumSniff needs no end to a tag, so "<pre>" matches as "<p".
func chromiumSniff(window []byte) string {
	return sniffMarkup(window, " \t\n\v\f\r", func(string, []byte) bool { return true })
}

func chromiumDocuments(mediaType string) Kind {
	if mediaType == "text/xsl" {
		return HTML
	}
	return commonDocuments(mediaType)
}

// chromiumDownloads takes any token but "inline" for an attachment, and what is no token for a parameter.
func chromiumDownloads(dispositions []string) bool {
	disposition := trim(before(dispositions[0], ";,"))
	return isToken(disposition) && !ascii.EqualFold(disposition, "inline")
}

// chromiumCodings undoes all of the list or, if one value is unknown or empty, none of it.
func chromiumCodings(encodings []string, _ *coding.Body) []coding.Coding {
	list := coding.Parse(encodings...)
	if slices.Contains(list, coding.Unknown) || len(list) <= strings.Count(combine(encodings), ",") {
		return nil
	}
	return list
}
