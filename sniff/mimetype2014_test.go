package sniff_test

import (
	"strings"
	"testing"

	"github.com/bulksniff/bulksniff/sniff"
)

func TestParseAndSerialize2014(t *testing.T) {
	const unparsable, unserializable = "(unparsable)", "(unserializable)"
	long := func(n int) string { return strings.Repeat("x", n) }
	for input, want := range map[string]string{
		"":                           unparsable,
		"text":                       unparsable,
		"\f Text/HTML":               html,
		"a b/(c),d e":                "a b/(c),d",
		"a/":                         "a/",
		"/b":                         unserializable,
		"a/b;":                       "a/b",
		`a/b junk "x;\"y" ;z=1`:      `a/b;z="1"`,
		`a/b;Z=1; y = "2\"\\"3;bare`: `a/b;y="2\"\\";z="1";bare`,
		"a/b;x=1;x=2;x":              `a/b;x="2"`,
		"a/b;x=;y= ":                 `a/b;x="";y=""`,
		`a/b;x="open\`:               `a/b;x="open\\"`,
		"a/b;x;y=1":                  `a/b;x;y="1"`, // one name, "x;y"
		"a/b;x y z=1":                `a/b;x y  z="1"`,

		long(127) + "/" + long(127):  long(127) + "/" + long(127),
		long(128) + "/b":             unserializable,
		long(129) + "/b":             unparsable,
		"a/" + long(128):             unparsable,
		"a/" + long(128) + ";":       unserializable,
		"a/" + long(129) + ";":       unparsable,
		"a/b;" + long(127):           "a/b;" + long(127),
		"a/b;" + long(128):           unparsable,
		"a/b;" + long(128) + "=1":    unserializable,
		"a/b;" + long(129) + "=1":    unparsable,
		"a/b;x" + spaces(200) + "=1": `a/b;x="1"`,
		"a/b;x=" + long(200):         `a/b;x="` + long(200) + `"`,
	} {
		got := unparsable
		if parsed, ok := sniff.Parse2014(input); ok {
			if got, ok = parsed.Serialize(); !ok {
				got = unserializable
			}
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", input, got, want)
		}
	}
}

// parse2014Literally follows section 4.1 line by line, as a check on Parse2014.
func parse2014Literally(sequence string) (sniff.MIMEType2014, bool) {
	const undefined = -1
	s := 0
	at := func() int {
		if s >= len(sequence) {
			return undefined
		}
		return int(sequence[s])
	}
	space := func() bool { return strings.ContainsRune("\t\n\f\r ", rune(at())) }
	skipSpace := func() {
		for space() {
			s++
		}
	}
	lowered := func() string {
		if c := sequence[s]; 'A' <= c && c <= 'Z' {
			return string(rune(c + 32))
		}
		return sequence[s : s+1]
	}
	value := func() string { // steps 12.1.3 and 12.13
		var v []byte
		if at() != '"' {
			for ; at() != undefined && !space() && at() != ';'; s++ {
				v = append(v, sequence[s])
			}
			return string(v)
		}
		for s++; at() != undefined && at() != '"'; s++ {
			if at() == '\\' && s+1 < len(sequence) {
				s++
			}
			v = append(v, sequence[s])
		}
		s++
		return string(v)
	}

	m := sniff.MIMEType2014{Parameters: map[string]*string{}}
	skipSpace()
	for t := 0; at() != '/'; s, t = s+1, t+1 {
		if t > 127 || at() == undefined {
			return sniff.MIMEType2014{}, false
		}
		m.Type += lowered()
	}
	s++
	for u := 0; !space() && at() != ';'; s, u = s+1, u+1 {
		if u > 127 {
			return sniff.MIMEType2014{}, false
		}
		if at() == undefined {
			return m, true
		}
		m.Subtype += lowered()
	}
	for {
		for at() != undefined && at() != ';' {
			skipSpace()
			value()
		}
		if at() == undefined {
			return m, true
		}
		s++
		skipSpace()
		name, extra, p := "", "", 0
		for done := false; !done; done = at() == '=' {
			name += extra
			for ; !space() && at() != '='; s, p = s+1, p+1 {
				if p > 127 {
					return sniff.MIMEType2014{}, false
				}
				if at() == undefined {
					if _, defined := m.Parameters[name]; name != "" && !defined {
						m.Parameters[name] = nil
					}
					return m, true
				}
				name += lowered()
			}
			for ; space(); s, p = s+1, p+1 {
				extra += sequence[s : s+1]
			}
		}
		s++
		skipSpace()
		m.Parameters[name] = new(value())
	}
}
