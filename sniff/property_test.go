package sniff_test

import (
	"maps"
	"math/rand/v2"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/bulksniff/bulksniff/sniff"
)

// Each property is a function, which a seeded test and a fuzz target both call.

var (
	labelPieces = []string{
		plain, html, binary, "image/gif", "image/svg+xml", "video/mp4", "text/xml", "application/pdf", "unknown/unknown",
		"*/*", "A/b", "; charset=UTF-8", ";", ";", "=", "=", ",", `"`, `\`, " ", "\t", "\f", "x", "Y", "\xE9", "\x00", "/",
		strings.Repeat("n", 63), strings.Repeat("n", 64),
	}
	dataPieces = []string{
		page, bom, rss1, rssNS, rdfNS, "<rss", "<feed", "<rdf:RDF", "<!--", "-->", "<!", "<?", "?>", ">", " ", "\n", "\x00",
		"words", spaces(250), spaces(500), "\x00\x00\x00\x14ftypisom0000mp41", "\x1A\x45\xDF\xA3\x42\x82\x84webm",
		"\xFF\xFB\x10\x00" + spaces(100), "Rar!\x1A\x07\x01\x00", "\x00asm",
	}
)

// generate calls check with labels and data that are pieced together from what the algorithms look for.
func generate(t *testing.T, check func(label, data string)) {
	t.Helper()
	pieces := slices.Clone(dataPieces)
	for _, row := range slices.Concat(specRows(t, sniff.WHATWG), specRows(t, sniff.WHATWG2014)) {
		pattern, _ := row.bytes(t)
		pieces = append(pieces, string(pattern))
	}
	random := rand.New(rand.NewPCG(1, 2))
	join := func(from []string, most int) string {
		var b strings.Builder
		for range random.IntN(most + 1) {
			b.WriteString(from[random.IntN(len(from))])
		}
		return b.String()
	}
	for i := 0; i < 4000 && !t.Failed(); i++ {
		label := join(labelPieces[:11], 1)
		if i%2 == 0 {
			label += join(labelPieces, 10)
		}
		check(label, join(dataPieces, 2)+join(pieces, 3))
	}
}

func TestSniffProperties(t *testing.T) {
	generate(t, func(label, data string) {
		for _, a := range sniff.Algorithms() {
			checkSniffProperties(t, a, label, data)
		}
	})
}

func checkSniffProperties(t *testing.T, a sniff.Algorithm, label, data string) {
	t.Helper()
	for _, context := range a.Contexts() {
		s := sniff.Sniffer{Algorithm: a, Context: context}
		r := sniff.Resource{Header: http.Header{"Content-Type": {label}}, Name: label, Data: []byte(data)}
		got := s.Sniff(r)
		fail := func(property string) {
			t.Helper()
			t.Errorf("%s %s: %s: label %q, data %q, result %+v", a, context, property, label, data, got)
		}

		if span := got.Span; got.Step.Ref == "" || span.Start < 0 || span.End > min(len(data), a.Limit()) ||
			(span.Start < span.End) != (got.Evidence != "") {
			fail("a result has a step, and its evidence lies in the data")
		}

		if len(data) > 0 {
			long := r
			long.Data = []byte(strings.Repeat(data, a.Limit()/len(data)+1)[:a.Limit()])
			want := s.Sniff(long)
			if long.Data = append(long.Data, "\x00"+page+rss1...); s.Sniff(long) != want {
				fail("bytes past the limit never matter")
			}
		}

		strict := s
		strict.Strict = true
		withStrict := strict.Sniff(r)
		r.Header["X-Content-Type-Options"] = []string{"nosniff"}
		if !got.Is(sniff.GroupScriptable) && (s.Sniff(r).Is(sniff.GroupScriptable) || withStrict.Is(sniff.GroupScriptable)) {
			fail("nosniff never makes a result scriptable")
		}
	}

	if _, hasTextOrBinary := tabled[a]; hasTextOrBinary {
		if got := (sniff.Sniffer{Algorithm: a}).Sniff(labeled(plain, data)); got.Is(sniff.GroupScriptable) {
			t.Errorf("%s: text-or-binary made %q scriptable: %+v", a, data, got)
		}
	}
}

func TestParserProperties(t *testing.T) {
	generate(t, func(label, _ string) {
		checkParse(t, label)
		checkParse2014(t, label)
		checkExtract(t, label, label)
	})
}

func checkParse(t *testing.T, input string) {
	t.Helper()
	first, ok := sniff.Parse(input)
	second, again := sniff.Parse(first.String())
	if again != ok || second.String() != first.String() || second.Essence() != first.Essence() ||
		!maps.Equal(maps.Collect(first.Parameters()), maps.Collect(second.Parameters())) {
		t.Errorf("%q parses as %q, and that as %q", input, first, second)
	}
}

func checkParse2014(t *testing.T, input string) {
	t.Helper()
	same := func(a, b sniff.MIMEType2014) bool {
		return a.Type == b.Type && a.Subtype == b.Subtype &&
			maps.EqualFunc(a.Parameters, b.Parameters, func(x, y *string) bool { return reflect.DeepEqual(x, y) })
	}
	first, ok := sniff.Parse2014(input)
	if want, wantOK := parse2014Literally(input); ok != wantOK || !same(first, want) {
		t.Errorf("%q parses as %+v, %v, but by the letter as %+v, %v", input, first, ok, want, wantOK)
	}
	serialized, ok := first.Serialize()
	for name := range first.Parameters {
		// The text's own fault: each parse repeats the whitespace inside a name.
		ok = ok && !strings.ContainsAny(name, "\t\n\f\r ")
	}
	if second, _ := sniff.Parse2014(serialized); ok && !same(first, second) {
		t.Errorf("%q is serialized as %q, which parses as %+v", input, serialized, second)
	}
}

func checkExtract(t *testing.T, a, b string) {
	t.Helper()
	got, _ := sniff.Extract([]string{a, b})
	joined, _ := sniff.Extract([]string{a + ", " + b})
	again, _ := sniff.Extract([]string{got.String()})
	if got.String() != joined.String() || got.String() != again.String() {
		t.Errorf("%q and %q give %q, but %q when joined and %q when extracted again", a, b, got, joined, again)
	}
	if sniff.NoSniff([]string{a, b}) != sniff.NoSniff([]string{a + ", " + b}) {
		t.Errorf("joining %q and %q changes nosniff", a, b)
	}
}

func FuzzSniff(f *testing.F) {
	for i, data := range dataPieces {
		f.Add(labelPieces[i%11], data)
	}
	f.Fuzz(func(t *testing.T, label, data string) {
		for _, a := range sniff.Algorithms() {
			checkSniffProperties(t, a, label, data)
		}
		checkAgainstNetHTTP(t, data)
	})
}

func FuzzParse(f *testing.F) {
	f.Add(`Text/HTML; a="b\"c"d; e=f ;g`)
	f.Fuzz(checkParse)
}

func FuzzParse2014(f *testing.F) {
	f.Add(`Text/HTML "x"; a="b\"c"d; e f=g ;h`)
	f.Add("a/b;" + strings.Repeat("n", 126) + " =1")
	f.Fuzz(checkParse2014)
}

func FuzzExtract(f *testing.F) {
	f.Add(`text/html;charset="a,b", */*`, "text/html;x=y")
	f.Add("nosniff", `"`)
	f.Fuzz(checkExtract)
}

func FuzzExtractCharset2007(f *testing.F) {
	f.Add(`text/html; charset = "utf-8"`)
	f.Fuzz(func(t *testing.T, contentType string) {
		if got, ok := sniff.ExtractCharset2007(contentType); !strings.Contains(contentType, got) || !ok && got != "" {
			t.Errorf("%q gives %q, %v", contentType, got, ok)
		}
	})
}
