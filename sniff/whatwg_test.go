package sniff_test

import (
	"strings"
	"testing"

	"github.com/bulksniff/bulksniff/sniff"
)

func TestWHATWG(t *testing.T) {
	checkSteps(t, sniff.Sniffer{}, []step{
		{labeled("Image/SVG+XML; a=b", png), "image/svg+xml", "§7 step 1"},
		{labeled(html, "<rss>"), html, "§7 step 1"},
		{labeled(html, png, noSniff), html, "§7 step 1"},
		{labeled("image/gif", png, noSniff), "image/gif", "§7 step 3"},
		{labeled(plain, png, "X-Content-Type-Options: NoSniff, other"), plain, "§7 step 3"},
		{labeled("image/gif", png, "X-Content-Type-Options: other", noSniff), "image/png", "§7 step 6"},
		{labeled("video/mp4", ogg), "application/ogg", "§7 step 8"},
		{labeled("application/ogg", "ID3"), "audio/mpeg", "§7 step 8"},
		{labeled("image/gif", page), "image/gif", "§7 step 9"},
		{labeled("image/gif", ogg), "image/gif", "§7 step 9"},
		{labeled("audio/mpeg", png), "audio/mpeg", "§7 step 9"},
		{labeled(binary, page), binary, "§7 step 9"},

		// The supplied type is Fetch's.
		{labeled("image/png, text/html", png), html, "§7 step 1"},
		{labeled(html, png, "Content-Type: nonsense"), html, "§7 step 1"},
		{labeled(html, png, "Content-Type: */*"), html, "§7 step 1"},
		{labeled(`image/gif;a="`, png, "Content-Type: text/plain"), "image/png", "§7 step 6"},
		{file("image/png, text/html", gif), "image/gif", "§7.1 step 4"},

		{served(spaces(1439) + "<html>"), html, "§7.1 step 1"},
		{served(spaces(1440) + "<html>"), plain, "§7.1 step 9"},
		{served(strings.Repeat("a", 1444) + "\x00"), binary, "§7.1 step 10"},
		{served(strings.Repeat("a", 1445) + "\x00"), plain, "§7.1 step 9"},
	})
	checkSteps(t, sniff.Sniffer{Strict: true}, []step{
		{labeled("image/gif", png), "image/gif", "§7 step 3"},
		{served(page), plain, "§7.1 step 9"},
	})
	checkSteps(t, sniff.Sniffer{Supports: only("image/gif")}, []step{
		{labeled("image/gif", png), "image/png", "§7 step 6"},
		{labeled("image/tiff", png), "image/tiff", "§7 step 9"},
		{labeled("video/mp4", ogg), "video/mp4", "§7 step 9"},
	})
}

var bothEditions = []sniff.Algorithm{sniff.WHATWG, sniff.WHATWG2014}

func TestUnknownType(t *testing.T) {
	for _, a := range bothEditions {
		checkSteps(t, sniff.Sniffer{Algorithm: a}, []step{
			{served(page), html, "§7.1 step 1"},
			{file("", page), html, "§7.1 step 1"},
			{labeled("", page), html, "§7.1 step 1"},
			{labeled("html", page), html, "§7.1 step 1"},
			{labeled("unknown/unknown", page), html, "§7.1 step 1"},
			{labeled("Application/Unknown;a=b", page), html, "§7.1 step 1"},
			{labeled("*/*", page), html, "§7.1 step 1"},
			{file("*/*", page), html, "§7.1 step 1"},
			{served(page, noSniff), plain, "§7.1 step 9"},
			{served("%PDF-1.7\n\x00", noSniff), binary, "§7.1 step 10"},
			{served(bom + page), plain, "§7.1 step 2"},
			{served("%!PS-Adobe-3.0", noSniff), "application/postscript", "§7.1 step 2"},
			{served(png, noSniff), "image/png", "§7.1 step 4"},
			{served(ogg), "application/ogg", "§7.1 step 6"},
			{served(zip), "application/zip", "§7.1 step 8"},
			{served(""), plain, "§7.1 step 9"},
			{served(spaces(20) + "<ht"), plain, "§7.1 step 9"},
			{served("<html\n>"), plain, "§7.1 step 9"},
			{served("\xFE\xFF\x00"), binary, "§7.1 step 10"},
			{served("wOFF\x00"), binary, "§7.1 step 10"},
		})
	}
}

func TestApacheCheck(t *testing.T) {
	for a, stands := range map[sniff.Algorithm]string{sniff.WHATWG: "§7 step 9", sniff.WHATWG2014: "§7 step 10"} {
		checkSteps(t, sniff.Sniffer{Algorithm: a}, []step{
			{labeled(plain, "\xFE\xFF"), plain, "§7.2 step 2"},
			{labeled(plain, "\xFF\xFE\x00\x00"), plain, "§7.2 step 2"},
			{labeled(plain, bom+"\x00"), plain, "§7.2 step 3"},
			{labeled(plain, page), plain, "§7.2 step 4"},
			{labeled(plain, png), binary, "§7.2 step 5"},
			{labeled("text/plain; charset=ISO-8859-1", png), binary, "§7.2 step 5"},
			{labeled("text/plain; charset=iso-8859-1", png), binary, "§7.2 step 5"},
			{labeled("text/plain; charset=UTF-8", png), binary, "§7.2 step 5"},
			{labeled(html, png, "Content-Type: text/plain"), binary, "§7.2 step 5"},
			{labeled("text/plain; charset=utf-8", png), plain, stands},
			{labeled("text/plain;charset=UTF-8", png), plain, stands},
			{labeled("Text/Plain", png), plain, stands},
			{file(plain, png), plain, stands},
		})
	}
}

func TestBinaryDataBytes(t *testing.T) {
	for _, a := range []sniff.Algorithm{sniff.WHATWG, sniff.WHATWG2014, sniff.Abarth2010, sniff.HTML5} {
		for c := range 256 {
			want := c <= 0x08 || c == 0x0B && a != sniff.HTML5 || 0x0E <= c && c <= 0x1A || 0x1C <= c && c <= 0x1F
			got := sniff.Sniffer{Algorithm: a}.Sniff(labeled(plain, string([]byte{'a', byte(c)})))
			if (got.Essence == binary) != want {
				t.Errorf("%s: byte %#02x gives %s", a, c, got.Essence)
			}
		}
	}
}

func TestContexts(t *testing.T) {
	const eot = "0123456789012345678901234567890123LP"
	for context, steps := range map[sniff.Context][]step{
		sniff.ContextImage: {
			{labeled("image/svg+xml", png), "image/svg+xml", "§8.2 step 1"},
			{labeled(html, png, noSniff), "image/png", "§8.2 step 3"},
			{labeled(html, ogg), html, "§8.2 step 4"},
			{served(page), "", "§8.2 step 4"},
		},
		sniff.ContextAudioVideo: {
			{labeled("text/xml", ogg), "text/xml", "§8.3 step 1"},
			{labeled(plain, ogg), "application/ogg", "§8.3 step 3"},
			{labeled(plain, png), plain, "§8.3 step 4"},
		},
		sniff.ContextPlugin: {{served(png), binary, "§8.4 step 1"}, {labeled("a/b", png), "a/b", "§8.4 step 2"}},
		sniff.ContextStyle:  {{served(page), "", "§8.5 step 1"}, {labeled(plain, png), plain, "§8.5 step 2"}},
		sniff.ContextScript: {{served(page), "", "§8.6 step 1"}, {labeled("image/gif", png), "image/gif", "§8.6 step 2"}},
		sniff.ContextFont: {
			{labeled("application/xml", eot), "application/xml", "§8.7 step 1"},
			{served(eot), "application/vnd.ms-fontobject", "§8.7 step 3"},
			{labeled("font/woff", png), "font/woff", "§8.7 step 4"},
		},
		sniff.ContextTextTrack:     {{labeled(html, page), "text/vtt", "§8.8"}},
		sniff.ContextCacheManifest: {{served(png), "text/cache-manifest", "§8.9"}},
	} {
		for _, a := range bothEditions {
			checkSteps(t, sniff.Sniffer{Algorithm: a, Context: context}, steps)
		}
	}
}

func TestWHATWG2014(t *testing.T) {
	checkSteps(t, sniff.Sniffer{Algorithm: sniff.WHATWG2014}, []step{
		{labeled(html, "<rss>", noSniff), html, "§7 step 2"},
		{labeled("image/gif", png, "X-Content-Type-Options: other", noSniff), "image/gif", "§7 step 2"},
		{labeled("image/svg+xml", png), "image/svg+xml", "§7 step 4"},
		{labeled("image/gif", png, "X-Content-Type-Options: NOSNIFF"), "image/png", "§7 step 7"},
		{file("image/gif", png), "image/png", "§7 step 7"},
		{labeled("video/mp4", ogg), "application/ogg", "§7 step 9"},
		{labeled("image/gif", page), "image/gif", "§7 step 10"},
		{labeled("audio/mpeg", png), "audio/mpeg", "§7 step 10"},

		// Only the last header counts, and the parser knows nothing of commas.
		{labeled(html, png, "Content-Type: nonsense"), "image/png", "§7.1 step 4"},
		{labeled("text/css, text/html", page), "text/css,", "§7 step 10"},
		{labeled("a/b;"+strings.Repeat("n", 200)+"=v", page), html, "§7.1 step 1"},

		{served(spaces(506) + "<html>"), html, "§7.1 step 1"},
		{served(spaces(507) + "<html>"), plain, "§7.1 step 9"},
	})
	checkSteps(t, sniff.Sniffer{Algorithm: sniff.WHATWG2014, Strict: true}, []step{{labeled(plain, png), plain, "§7 step 2"}})
	checkSteps(t, sniff.Sniffer{Algorithm: sniff.WHATWG2014, Supports: only("image/gif")}, []step{
		{labeled("image/tiff", png), "image/tiff", "§7 step 10"},
		{labeled("video/mp4", ogg), "video/mp4", "§7 step 10"},
	})
}
