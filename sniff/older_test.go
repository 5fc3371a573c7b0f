package sniff_test

import (
	"testing"

	"github.com/bulksniff/bulksniff/sniff"
)

func TestAbarth2010(t *testing.T) {
	checkSteps(t, sniff.Sniffer{Algorithm: sniff.Abarth2010}, []step{
		{labeled("Application/Atom+XML", png), atom, "§3 step 5"},
		{labeled("text/xml", page), "text/xml", "§3 step 5"},
		{labeled("application/xml", page), "application/xml", "§3 step 5"},
		{labeled("video/mp4", ogg), "video/mp4", "§3 step 8"},
		{labeled("text/plain; charset=utf-8", png), plain, "§3 step 8"},
		{file(plain, png), plain, "§3 step 8"},

		{labeled(plain, "\xFE\xFF\x00"), plain, "§4 step 3"},
		{labeled(plain, "\xFF\xFE\x00"), plain, "§4 step 3"},
		{labeled(plain, bom), plain, "§4 step 3"},
		{labeled(plain, "\xFE\xFF"), plain, "§4 step 4"},
		{labeled(plain, "GIF89a is a format"), plain, "§4 step 4"},
		{labeled(plain, png), "image/png", "§4 step 5"},
		{labeled("text/plain; charset=ISO-8859-1", zip), "application/zip", "§4 step 5"},
		{labeled("text/plain; charset=iso-8859-1", page+"\x00"), binary, "§4 step 6"},
		{labeled("text/plain; charset=UTF-8", "%PDF-\x00"), binary, "§4 step 6"},

		{served(page), html, "§5 step 3"},
		{served(page, noSniff), html, "§5 step 3"},
		{labeled("image/png", page, "Content-Type: foo"), html, "§5 step 3"},
		{labeled("unknown/unknown", page), html, "§5 step 3"},
		{labeled("application/unknown", page), html, "§5 step 3"},
		{labeled("*/*", page), html, "§5 step 3"},
		{served(spaces(507) + "<html>"), plain, "§5 step 4"},
		{served(ogg), binary, "§5 step 5"},

		{labeled("image/gif", png), "image/png", "§6"},
		{labeled("image/gif", page), "image/gif", "§6"},
	})
	checkSteps(t, sniff.Sniffer{Algorithm: sniff.Abarth2010, Strict: true}, []step{
		{labeled(plain, png), plain, "§3 step 1"},
		{served(page), "", "§3 step 1"},
	})
	checkSteps(t, sniff.Sniffer{Algorithm: sniff.Abarth2010, Supports: only("image/gif")}, []step{
		{labeled("image/gif", png), "image/png", "§6"},
		{labeled("image/tiff", png), "image/tiff", "§3 step 8"},
	})
	checkSteps(t, sniff.Sniffer{Algorithm: sniff.Abarth2010, Context: sniff.ContextImage}, []step{
		{labeled("image/svg+xml", png), "image/svg+xml", "§6"},
		{labeled("text/xml", png), "image/png", "§6"},
		{served(page), "", "§6"},
	})
}

func TestHTML5(t *testing.T) {
	checkSteps(t, sniff.Sniffer{Algorithm: sniff.HTML5}, []step{
		{labeled("image/svg+xml", png), "image/svg+xml", "§4.7 step 3"},
		{labeled("TEXT/XML; a=b", page), "text/xml", "§4.7 step 3"},
		{labeled("application/xml", page), "application/xml", "§4.7 step 3"},
		{labeled(plain, png, "Content-Encoding: identity"), plain, "§4.7 step 6"},
		{labeled("text/plain; charset=UTF-8", png), plain, "§4.7 step 6"},
		{file(plain, png), plain, "§4.7 step 6"},
		{labeled("unknown/unknown", page), "unknown/unknown", "§4.7 step 6"},
		{labeled("*/*", page), "*/*", "§4.7 step 6"},

		{labeled(plain, "\xFE\xFF\x00a"), plain, "§4.7.1 step 3"},
		{labeled(plain, "\xFF\xFE\x00\x00"), plain, "§4.7.1 step 3"},
		{labeled(plain, "\x00\x00\xFE\xFF"), plain, "§4.7.1 step 3"},
		{labeled(plain, bom+"\x00"), plain, "§4.7.1 step 3"},
		{labeled(plain, "\xFE\xFF\x00"), binary, "§4.7.1 step 4"},
		{labeled("text/plain; charset=ISO-8859-1", png), binary, "§4.7.1 step 4"},
		{labeled("text/plain; charset=iso-8859-1", png, noSniff), binary, "§4.7.1 step 4"},
		{labeled(plain, page), plain, "§4.7.1 step 5"},

		{served("<htmlish"), html, "§4.7.2 step 3"},
		{labeled("html", page), html, "§4.7.2 step 3"},
		{served("\x00\x00\xFE\xFF"), plain, "§4.7.1 step 3"},
		{served(zip), binary, "§4.7.1 step 4"},
		{served(" <html>"), plain, "§4.7.1 step 5"},
		{served("<body>"), plain, "§4.7.1 step 5"},

		{labeled("image/gif", png), "image/png", "§4.7.3"},
		{labeled("image/gif", "\x00\x00\x01\x00"), "image/gif", "§4.7.3"},
	})
	checkSteps(t, sniff.Sniffer{Algorithm: sniff.HTML5, Supports: only("image/gif")}, []step{
		{labeled("image/gif", png), "image/gif", "§4.7.3"},
		{labeled("image/png", gif), "image/png", "§4.7 step 6"},
	})
	checkSteps(t, sniff.Sniffer{Algorithm: sniff.HTML5, Context: sniff.ContextImage}, []step{
		{labeled(html, png), "image/png", "§4.7.3"},
	})
}

func TestExtractCharset2007(t *testing.T) {
	const nothing = "(nothing)"
	for contentType, want := range map[string]string{
		"text/html;charset=utf-8":                  "utf-8",
		"text/html;\t\n\v\f\r charset\v=\v UTF-8":  "UTF-8",
		`text/html; charset="a b" c`:               "a b",
		`text/html; charset='a"b'`:                 `a"b`,
		`text/html; charset=""`:                    "",
		"text/html; charset=utf-8;level=1 trailer": "utf-8;level=1",
		"text/html":                         nothing,
		"charset=utf-8":                     nothing,
		"text/html; level=1; charset=utf-8": nothing,
		"text/html; CHARSET=utf-8":          nothing,
		"text/html; charset utf-8":          nothing,
		"text/html; charset=":               nothing,
		`text/html; charset="utf-8'`:        nothing,
		`text/html; charset='utf-8`:         nothing,
	} {
		got, ok := sniff.ExtractCharset2007(contentType)
		if !ok {
			got += nothing
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", contentType, got, want)
		}
	}
}
