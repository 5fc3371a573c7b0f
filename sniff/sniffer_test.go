package sniff_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/bulksniff/bulksniff/sniff"
)

func TestValidateAgreesWithSniff(t *testing.T) {
	for _, a := range append(sniff.Algorithms(), "", "netscape") {
		for _, c := range append(sniff.Contexts(), "", "kitchen") {
			s := sniff.Sniffer{Algorithm: a, Context: c}
			want := a != "netscape" && (c == "" || slices.Contains(a.Contexts(), c))
			if err, got := s.Validate(), s.Sniff(labeled("a/b", "")); (err == nil) != want || (got.Essence != "") != want {
				t.Errorf("%q in %q: error %v and result %+v, want valid: %v", a, c, err, got, want)
			}
		}
	}
}

func TestErrorsListTheChoices(t *testing.T) {
	for _, c := range []struct {
		sniffer sniff.Sniffer
		want    string
	}{
		{sniff.Sniffer{Algorithm: "IE"}, `unknown algorithm "IE": use whatwg, whatwg-2014, abarth-2010, html5-2007, ie, firefox-feed or ie7-feed`},
		{sniff.Sniffer{Context: "video"}, `unknown context "video": use browsing, image, audio-video, plugin, style, script, font, text-track or cache-manifest`},
		{sniff.Sniffer{Algorithm: sniff.HTML5, Context: sniff.ContextFont}, "algorithm html5-2007 has no rules for the font context: use the context browsing or image, or the algorithm whatwg"},
	} {
		if err := c.sniffer.Validate(); err == nil || err.Error() != c.want {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
}

func TestSpanHoldsTheDecidingBytes(t *testing.T) {
	for _, c := range []struct {
		algorithm sniff.Algorithm
		resource  sniff.Resource
		want      string
	}{
		{sniff.WHATWG, served("\n\n<Body class=a>"), "<Body "},
		{sniff.WHATWG, labeled(plain, "words\x07\x08"), "\x07"},
		{sniff.WHATWG, served("\x00\x00\x00\x14ftypisom0000mp41"), "ftypisom0000mp4"},
		{sniff.WHATWG, labeled(html, page), ""},
		{sniff.Abarth2010, labeled(html, "<?xml?>\n"+rss1), "<rdf:RDF"},
		{sniff.IE, served("see <IMG src=x>"), "<IMG"},
	} {
		span := sniff.Sniffer{Algorithm: c.algorithm}.Sniff(c.resource).Span
		if got := string(c.resource.Data[span.Start:span.End]); got != c.want {
			t.Errorf("%s: %q: got %q, want %q", c.algorithm, c.resource.Data, got, c.want)
		}
	}
}

var usual = []struct {
	name     string
	resource sniff.Resource
}{
	{"html", labeled("text/html; charset=utf-8", page, noSniff)},
	{"image", labeled("image/png", png)},
	{"text", labeled(plain, strings.Repeat("words ", 250))},
	{"unlabeled", served(strings.Repeat("words ", 250))},
	{"whitespace", served(spaces(sniff.HeaderSize))},
}

func TestSniffDoesNotAllocate(t *testing.T) {
	for _, a := range sniff.Algorithms() {
		for _, c := range usual {
			if a == sniff.WHATWG2014 && c.resource.Header.Get("Content-Type") != "" {
				continue // its parser builds a whole record, since a long parameter name fails the type
			}
			if n := testing.AllocsPerRun(10, func() { sniff.Sniffer{Algorithm: a}.Sniff(c.resource) }); n != 0 {
				t.Errorf("%s, %s: %v allocations", a, c.name, n)
			}
		}
	}
}

func BenchmarkSniff(b *testing.B) {
	for _, c := range usual {
		b.Run(c.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				sniff.Sniffer{}.Sniff(c.resource)
			}
		})
	}
}
