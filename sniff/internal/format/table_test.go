package format

import (
	"slices"
	"strings"
	"testing"

	"github.com/bulksniff/bulksniff/sniff"
)

func TestTypesAreWellFormed(t *testing.T) {
	for name, f := range table.byType {
		if parsed, ok := sniff.Parse(name); !ok || parsed.Essence() != name {
			t.Errorf("%s is not a type in lower case", name)
		}
		if sniff.GroupJavaScript.Has(name) != (f == JavaScript) {
			t.Errorf("%s: the table and the standard differ on whether it is JavaScript", name)
		}
	}
	for ext := range table.byExtension {
		if ext != strings.ToLower(ext) || strings.Count(ext, ".") != 1 {
			t.Errorf("%s is not an extension in lower case", ext)
		}
	}
}

// A format that is marked signed but never detected would make every such file wrong-type.
func TestSignedFormatsCanBeDetected(t *testing.T) {
	var detectable []*Format
	for _, s := range signatures {
		if s.ref != "" {
			detectable = append(detectable, listed(s.ref))
		}
	}
	for _, p := range textPrefixes {
		detectable = append(detectable, p.Format)
	}
	for _, c := range detections {
		detectable = append(detectable, listed(c.want))
	}
	for _, b := range []string{
		"RIFF\x00...WEBP", "RIFF\x00...WAVE", "RIFF\x00...AVI ", "\x1a\x45\xdf\xa3", "OggS\x00", "\x00\x00\x01\x00\x01\x00" + zeros(16),
	} {
		detectable = append(detectable, detectHead(b).Format)
	}
	for _, f := range table.byType {
		isRoot := f.Has(Signed) && (f.Container == nil || !f.Container.Has(Signed))
		if isRoot && !slices.ContainsFunc(detectable, func(g *Format) bool { return g.Is(f) }) {
			t.Errorf("%s is signed, but nothing here detects it", f.Type)
		}
	}
}

func TestUnlistedLabels(t *testing.T) {
	for _, c := range []struct {
		label, bytes string
		want         Fit
	}{
		{"application/x-unheard", "\xff\xd8\xff\xe0\x00", Allows},
		{"image/x-unheard", "\xff\xd8\xff\xe0\x00", Allows},
		{"image/x-unheard", "words", Allows},
		{"image/x-unheard", zipOf("a", ""), Allows},
		{"video/x-unheard", "\xff\xd8\xff\xe0\x00", Contradicts},
		{"text/x-unheard", "\xff\xd8\xff\xe0\x00", Contradicts},
		{"application/unheard+json", "{}", BearsOut},
		{"application/unheard+json", "<html>", Contradicts},
		{"application/unheard+zip", zipOf("a", ""), BearsOut},
		{"application/unheard+zip", "words", Contradicts},
	} {
		if got := detectHead(c.bytes).Fit(Lookup(c.label)); got != c.want {
			t.Errorf("%.20q as %s: got fit %d, want %d", c.bytes, c.label, got, c.want)
		}
	}
}

func TestTheBytesChooseAmongMeanings(t *testing.T) {
	for _, c := range []struct{ name, bytes, want string }{
		{"a.ts", "let a = 1", "text/x-typescript"},
		{"a.TS", strings.Repeat("G"+zeros(187), 3), "video/mp2t"},
		{"a.ts", noise(999), "video/mp2t"},
		{"a.ts", `<?xml version="1.0"?><TS/>`, "text/vnd.trolltech.linguist"},
		{"a.ts", "", "text/x-typescript"},
		{"a.ogg", "OggS\x00\x80theora", "video/ogg"},
		{"a.ogg", "OggS\x00\x01vorbis", "audio/ogg"},
		{"a.vcf", "##fileformat=VCFv4.2\n", "text/plain"},
		{"a.key", zipOf("Index/Document.iwa", ""), "application/vnd.apple.keynote"},
		{"a.obj", noise(999), ""},
		{"a.png/b", "words", ""},
	} {
		var got string
		if f := Names(nil).Format(c.name, detectHead(c.bytes)); f != nil {
			got = f.Type
		}
		if got != c.want {
			t.Errorf("%s, %.20q: got %q, want %q", c.name, c.bytes, got, c.want)
		}
	}
}
