package sniff_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/bulksniff/bulksniff/sniff"
)

const (
	html   = "text/html"
	plain  = "text/plain"
	binary = "application/octet-stream"
	rss    = "application/rss+xml"
	atom   = "application/atom+xml"

	page = "<html><script>alert(1)</script>"
	png  = "\x89PNG\r\n\x1A\n\x00\x00\x00\x0DIHDR"
	gif  = "GIF89a\x01\x00\x01\x00"
	ogg  = "OggS\x00\x02"
	zip  = "PK\x03\x04\x14\x00"
	bom  = "\xEF\xBB\xBF"

	rssNS = "http://purl.org/rss/1.0/"
	rdfNS = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
	rss1  = `<rdf:RDF xmlns:rdf="` + rdfNS + `" xmlns="` + rssNS + `">`

	noSniff = "X-Content-Type-Options: nosniff"
)

// served returns an HTTP response with the given header lines.
func served(data string, lines ...string) sniff.Resource {
	header := http.Header{}
	for _, line := range lines {
		name, value, _ := strings.Cut(line, ":")
		header.Add(name, strings.Trim(value, " \t"))
	}
	return sniff.Resource{Header: header, Data: []byte(data)}
}

// labeled returns an HTTP response with a Content-Type, and any further header lines.
func labeled(contentType, data string, lines ...string) sniff.Resource {
	return served(data, append([]string{"Content-Type: " + contentType}, lines...)...)
}

func file(typ, data string) sniff.Resource { return sniff.Resource{Type: typ, Data: []byte(data)} }

func named(name string, r sniff.Resource) sniff.Resource {
	r.Name = name
	return r
}

func spaces(n int) string { return strings.Repeat(" ", n) }

func only(essence string) func(string) bool { return func(e string) bool { return e == essence } }

// A step is a resource, the type that a text gives it, and the place in the text that does so.
type step struct {
	resource sniff.Resource
	want     string
	ref      string
}

func checkSteps(t *testing.T, s sniff.Sniffer, steps []step) {
	t.Helper()
	for _, c := range steps {
		got := s.Sniff(c.resource)
		if got.Essence != c.want || got.Step.Ref != c.ref || got.Step.Reason == "" {
			t.Errorf("%s %s: header %v, type %q, name %q, data %.120q:\n got %q at %+v\nwant %q at %s", s.Algorithm, s.Context,
				c.resource.Header, c.resource.Type, c.resource.Name, c.resource.Data, got.Essence, got.Step, c.want, c.ref)
		}
	}
}
