package sniff_test

import (
	"slices"
	"testing"

	"github.com/bulksniff/bulksniff/sniff"
)

func TestFeedOrHTML(t *testing.T) {
	const rdf = "rdf" // RSS 1.0, which a later step finds
	editions := []struct {
		algorithm sniff.Algorithm
		refs      map[string]string
	}{
		{sniff.WHATWG2014, map[string]string{rss: "§7.3 step 5.2.5", atom: "§7.3 step 5.2.6", rdf: "§7.3 step 5.2.7", html: "§7.3"}},
		{sniff.Abarth2010, map[string]string{rss: "§7 step 10", atom: "§7 step 10", rdf: "§7 step 16", html: "§7"}},
		{sniff.HTML5, map[string]string{rss: "§4.7.4 step 9", atom: "§4.7.4 step 9", rdf: "§4.7.4 step 10", html: "§4.7.4"}},
	}
	all := func(want string) [3]string { return [3]string{want, want, want} }
	for data, wants := range map[string][3]string{
		"":                                      all(html),
		"<":                                     all(html),
		page:                                    all(html),
		"text <rss>":                            all(html),
		"<RSS>":                                 all(html),
		"<html><rss>":                           all(html),
		"<rss":                                  all(rss),
		"<feedback>":                            all(atom),
		"\t\n\r <feed>":                         all(atom),
		"\f<feed>":                              {atom, html, html},
		bom + "<rss>":                           {rss, rss, html},
		"<!-- > <feed> --><rss>":                all(rss),
		"<!----><rss>":                          all(rss),
		"<!--><rss>":                            all(html),
		"<!DOCTYPE rss>\n<rss>":                 all(rss),
		"<!><rss>":                              all(rss),
		"<!DOCTYPE rss":                         all(html),
		"<?xml version='1.0' > ?>\n<feed>":      all(atom),
		"<?><rss>":                              all(html),
		"<?xml?><!--a--> <!b><?c?><rss>":        all(rss),
		spaces(508) + "<rss>":                   all(rss),
		spaces(509) + "<rss>":                   all(html),
		rss1:                                    all(rdf),
		"<rdf:RDF xmlns='" + rdfNS + "'>":       all(html),
		"<rdf:RDF xmlns='" + rssNS + "'>":       all(html),
		"<rdf:RDF>" + rssNS + rdfNS:             {rdf, rdf, html},
		"<rdf:RDF>" + rdfNS + rssNS:             {rdf, rdf, html},
		"<!--" + rssNS + "--><rdf:RDF " + rdfNS: all(html),

		"<rdf:RDF a='b' xmlns = '" + rssNS + "'\nxmlns:r='" + rdfNS + "'": all(rdf),
		"<rdf:RDF about='" + rssNS + "' xmlns='" + rdfNS + "'>":           {rdf, rdf, html},
		"<rdf:RDF xmlns='" + rssNS + "x' xmlns:r='" + rdfNS + "'>":        {rdf, rdf, html},
		"<rdf:RDF xmlns='" + rssNS + "'><a xmlns:r='" + rdfNS + "'>":      {rdf, rdf, html},
	} {
		for i, e := range editions {
			want := wants[i]
			ref := e.refs[want]
			if want == rdf {
				want = rss
			}
			checkSteps(t, sniff.Sniffer{Algorithm: e.algorithm}, []step{{labeled("text/html; charset=utf-8", data), want, ref}})
		}
	}
}

// The labels are those of the author's table of results.
func TestFeedSniffersLookUnderGenericLabels(t *testing.T) {
	both := []string{"application/xml", "text/xml", binary, html}
	for a, looks := range map[sniff.Algorithm][]string{
		sniff.FirefoxFeed: append([]string{"application/rdf+xml"}, both...),
		sniff.IE7Feed:     append([]string{plain}, both...),
	} {
		for _, label := range append([]string{plain, "application/rdf+xml", atom, "image/png", ""}, both...) {
			want := label
			if slices.Contains(looks, label) {
				want = rss
			}
			for _, parameters := range []string{"", "; charset=utf-8"} {
				if got := (sniff.Sniffer{Algorithm: a}).Sniff(labeled(label+parameters, rss1)); got.Essence != want {
					t.Errorf("%s under %q: got %q, want %q", a, label+parameters, got.Essence, want)
				}
			}
		}
	}
}

func TestFeedSniffers(t *testing.T) {
	for _, c := range []struct{ data, firefox, ie7 string }{
		{page, html, html},
		{"plain words", html, html},
		{bom + "<?xml version='1.0'?>\n<!-- hello --><rss>", rss, rss},
		{"<feed>", atom, atom},
		{"<atom>", atom, html},
		{"<html><rss>", html, rss},
		{"<!-- <feed> --><html>", html, atom},
		{"<!-- <rdf:RDF -->\n<!-- " + rdfNS + " -->\n<!-- " + rssNS + " -->", html, rss},
		{"<!-- " + rssNS + " --><rdf:RDF>" + rdfNS, rss, rss},
		{"<rdf:RDF>" + rdfNS, html, html},
		{"<rdf:RDF>" + rssNS, html, html},
		{"<rdf:RDF>" + rdfNS + spaces(512) + rssNS, html, html},
		{rdfNS + rssNS, html, html},
	} {
		checkSteps(t, sniff.Sniffer{Algorithm: sniff.FirefoxFeed}, []step{{labeled(html, c.data), c.firefox, "root tag"}})
		checkSteps(t, sniff.Sniffer{Algorithm: sniff.IE7Feed}, []step{{labeled(html, c.data), c.ie7, "strings"}})
	}
}
