package sniff

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// A MIMEType2014 is a parsed MIME type of the standard of January 2014. Unlike a [MIMEType], its parts can hold nearly
// any byte.
type MIMEType2014 struct {
	Type, Subtype string
	// Parameters maps a name that had no equals sign to nil.
	Parameters map[string]*string
}

// maxPart2014 limits a type, a subtype and a parameter's name. The parser lets through one byte more than the
// serializer does.
const maxPart2014 = 127

// Parse2014 is "parse a MIME type" (section 4.1) of the standard of January 2014.
func Parse2014(sequence string) (t MIMEType2014, ok bool) {
	typ, rest, ok := strings.Cut(strings.TrimLeft(sequence, whitespaceBytes), "/") // steps 6 to 9
	subtype, rest := cutBefore(rest, whitespaceBytes+";")                          // step 11
	if !ok || overruns2014(len(typ), true) || overruns2014(len(subtype), rest != "") {
		return MIMEType2014{}, false
	}
	t = MIMEType2014{Type: lowerASCII(typ), Subtype: lowerASCII(subtype)}
	for { // step 12
		if rest = skipToSemicolon2014(rest); rest == "" {
			return t, true
		}
		var name string
		if name, rest, ok = cutName2014(strings.TrimLeft(rest[1:], whitespaceBytes)); !ok {
			return MIMEType2014{}, false
		}
		if t.Parameters == nil {
			t.Parameters = map[string]*string{}
		}
		if rest == "" { // step 12.7.2.2
			if _, exists := t.Parameters[name]; name != "" && !exists {
				t.Parameters[name] = nil
			}
			return t, true
		}
		var value string
		value, rest = cutValue2014(strings.TrimLeft(rest[1:], whitespaceBytes))
		t.Parameters[name] = &value
	}
}

// overruns2014 reports whether a loop that took n bytes saw its counter pass the limit. The loops test the counter
// before each byte, and at the end of the input, but not at their delimiter.
func overruns2014(n int, delimited bool) bool {
	if delimited {
		n--
	}
	return n > maxPart2014
}

// skipToSemicolon2014 is step 12.1.
func skipToSemicolon2014(s string) string {
	for s != "" && s[0] != ';' {
		_, s = cutValue2014(strings.TrimLeft(s, whitespaceBytes))
	}
	return s
}

// cutName2014 is steps 12.5 to 12.7. As in the text, a semicolon does not end a name, and extra is never emptied. The
// rest is empty or begins with the equals sign.
func cutName2014(s string) (name, rest string, ok bool) {
	extra, p := "", 0
	for {
		word, afterWord := cutBefore(s, whitespaceBytes+"=")
		p += len(word)
		if (word != "" || afterWord == "") && overruns2014(p, afterWord != "") {
			return "", "", false
		}
		name += extra + lowerASCII(word)
		s = strings.TrimLeft(afterWord, whitespaceBytes)
		if afterWord == "" || strings.HasPrefix(s, "=") {
			return name, s, true
		}
		spaces := afterWord[:len(afterWord)-len(s)]
		extra, p = extra+spaces, p+len(spaces)
	}
}

// cutValue2014 is step 12.13.
func cutValue2014(s string) (value, rest string) {
	if strings.HasPrefix(s, `"`) {
		return cutQuoted(s)
	}
	return cutBefore(s, whitespaceBytes+";")
}

// Serialize is "serialize a MIME type" (section 4.2): names are sorted, values are always quoted, and names without a
// value come last. It fails if the type is empty or a part is longer than 127 bytes.
func (t MIMEType2014) Serialize() (serialization string, ok bool) {
	if t.Type == "" || len(t.Type) > maxPart2014 || len(t.Subtype) > maxPart2014 {
		return "", false
	}
	names := slices.SortedFunc(maps.Keys(t.Parameters), func(a, b string) int {
		return cmp.Or(cmp.Compare(lowerASCII(a), lowerASCII(b)), cmp.Compare(a, b))
	})
	var valued, bare strings.Builder
	for _, name := range names {
		if len(name) > maxPart2014 {
			return "", false
		}
		if value := t.Parameters[name]; value != nil {
			valued.WriteString(";" + lowerASCII(name) + "=" + quote(*value))
		} else {
			bare.WriteString(";" + lowerASCII(name))
		}
	}
	return t.portion() + valued.String() + bare.String(), true
}

// portion returns the MIME type portion, which is now called the essence.
func (t MIMEType2014) portion() string { return t.Type + "/" + t.Subtype }

// Is reports whether t belongs to a group as it stood in 2014 (section 4.3). There was no HTML, JavaScript or JSON
// group then, and no font/* type.
func (t MIMEType2014) Is(g Group) bool {
	switch portion := t.portion(); g {
	case GroupHTML, GroupJavaScript, GroupJSON:
		return false
	case GroupFont:
		return portion == "application/font-off" || isLegacyFont(portion)
	default:
		return g.Has(portion)
	}
}
