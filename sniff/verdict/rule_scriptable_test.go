package verdict_test

import (
	"testing"

	"github.com/bulksniff/bulksniff/sniff/verdict"
)

func TestScriptable(t *testing.T) {
	runCases(t, verdict.Options{}, []ruleCase{
		{"a.html", "text/html", page, "scriptable:medium", "attachment (review)"},
		{"a.html", "text/html", "", "scriptable:medium", "attachment (review)"},
		{"a.svg", file, drawing, "scriptable:medium", "attachment (review)"},
		{"a.xhtml", "application/xhtml+xml", note, "scriptable:medium", "attachment (review)"},
		{"a.xml", "text/xml", `<html xmlns="http://www.w3.org/1999/xhtml"/>`, "scriptable:medium", "attachment (review)"},
		{"a.xml", "text/xml", note, "scriptable:low", "attachment (review)"},
		{"a.rss", "application/rss+xml", `<rss version="2.0"/>`, "scriptable:low", "attachment (review)"},
		{"cold/a.html", "text/html", "", "scriptable:medium", "attachment (review)"},
		{"cold/a.html", file, "", "scriptable:medium", "attachment (review)"},
		{"cold/a", "image/png, junk", "", "scriptable:medium", "attachment (review)"},
		{"cold/a", none, "", "scriptable:medium missing-type:medium", "application/octet-stream (review)"},

		{"site/a.xml", "text/xml", note, "", ""},
		{"a.kml", "application/vnd.google-earth.kml+xml", note, "", ""},
		{"cold/a.txt", "text/plain", "", "", ""},
	})
}
