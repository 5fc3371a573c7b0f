package sniff_test

import (
	"strings"
	"testing"

	"github.com/bulksniff/bulksniff/sniff"
)

func TestParse(t *testing.T) {
	for input, want := range map[string]string{
		" \tText/HTML ;Charset=GBK\r\n":  "text/html;charset=GBK",
		`a/b;x="q\"\\"junk;y=;z;x=2;=3`:  `a/b;x="q\"\\"`,
		`a/b;x="";y="open\`:              `a/b;x="";y="open\\"`,
		"a/b;x=\xE9;y=\x7F;\xE9=1; z=1 ": "a/b;x=\"\xE9\";z=1",
		"a/b;x =1;y= 2":                  `a/b;y=" 2"`,
		"":                               "",
		"a":                              "",
		"a/":                             "",
		"/b":                             "",
		"a /b":                           "",
		"a;x=1/b":                        "",
		"a/b/c":                          "",
		"a/b\f":                          "",
		"a/\u212A":                       "", // the Kelvin sign, which Unicode lowers to k
	} {
		if got, ok := sniff.Parse(input); got.String() != want || ok != (want != "") {
			t.Errorf("%q: got %q, %v, want %q", input, got, ok, want)
		}
	}
}

func TestExtract(t *testing.T) {
	for _, c := range []struct {
		values []string
		want   string
	}{
		{nil, ""},
		{[]string{"*/*"}, ""},
		{[]string{"text/plain;charset=gbk, text/html"}, html},
		{[]string{"text/html;charset=gbk;a=b", "text/html;x=y"}, "text/html;x=y;charset=gbk"},
		{[]string{"text/html;charset=gbk", "text/html;charset=utf-8"}, "text/html;charset=utf-8"},
		{[]string{"text/html;charset=gbk", "text/html;charset=utf-8", html}, "text/html;charset=gbk"},
		{[]string{"text/html;charset=gbk", "x/x", "text/html;x=y"}, "text/html;x=y"},
		{[]string{html, "cannot-parse", ""}, html},
		{[]string{`a/b;x="\",c/d"`}, `a/b;x="\",c/d"`},
	} {
		if got, ok := sniff.Extract(c.values); got.String() != c.want || ok != (c.want != "") {
			t.Errorf("%q: got %q, %v, want %q", c.values, got, ok, c.want)
		}
	}
}

func TestGroupsNowAndIn2014(t *testing.T) {
	for _, c := range []struct {
		group            sniff.Group
		both, now, other string
	}{
		{sniff.GroupImage, "image/x", "", "x/image"},
		{sniff.GroupAudioOrVideo, "audio/x video/x application/ogg", "", "text/ogg"},
		{sniff.GroupFont, "application/font-ttf application/font-cff application/font-sfnt application/font-woff " +
			"application/vnd.ms-opentype application/vnd.ms-fontobject", "font/x application/font-otf", "application/font"},
		{sniff.GroupZIPBased, "application/zip x/x+zip", "", "x+zip/x"},
		{sniff.GroupArchive, "application/zip application/x-gzip application/x-rar-compressed", "", "application/gzip"},
		{sniff.GroupXML, "text/xml application/xml x/x+xml", "", "x/xml"},
		{sniff.GroupScriptable, "text/xml image/svg+xml text/html application/pdf", "", "text/javascript"},
		{sniff.GroupHTML, "", html, "application/xhtml+xml"},
		{sniff.GroupJavaScript, "", "text/javascript text/javascript1.5", "text/javascript1.6"},
		{sniff.GroupJSON, "", "text/json application/json x/x+json", "x/json"},
		{"no such group", "", "", html},
	} {
		checkGroup(t, c.group, c.both, true, true)
		checkGroup(t, c.group, c.now, true, false)
		checkGroup(t, c.group, c.other, false, false)
	}
	checkGroup(t, sniff.GroupFont, "application/font-off", false, true)
}

func checkGroup(t *testing.T, g sniff.Group, essences string, wantNow, wantThen bool) {
	t.Helper()
	for essence := range strings.FieldsSeq(essences) {
		now, _ := sniff.Parse(essence + ";a=b")
		then, _ := sniff.Parse2014(essence + ";a=b")
		if now.Is(g) != wantNow || then.Is(g) != wantThen {
			t.Errorf("%s in %s: now %v and in 2014 %v, want %v and %v", essence, g, now.Is(g), then.Is(g), wantNow, wantThen)
		}
	}
}
