package sniff

import (
	"iter"
	"strings"
)

// A MIMEType is a MIME type record of the WHATWG standard (section 4.1). The zero value stands for "undefined".
type MIMEType struct {
	essence string
	// parameters is empty or begins with a semicolon. Sniffing never looks at it, so it is parsed on demand.
	parameters string
}

// Parse parses a MIME type from bytes (section 4.4), such as one value of a Content-Type header. It is more forgiving
// than [mime.ParseMediaType]: a malformed parameter is dropped. It allocates only to lower the case of the essence.
func Parse(input string) (t MIMEType, ok bool) {
	essence, parameters := cutBefore(trimRightSpace(trimLeftSpace(input)), ";")
	essence = trimRightSpace(essence)
	typ, subtype, _ := strings.Cut(essence, "/")
	if !isToken(typ) || !isToken(subtype) {
		return MIMEType{}, false
	}
	return MIMEType{lowerASCII(essence), parameters}, true
}

// Essence returns the type and subtype in lower case, such as "text/html".
func (t MIMEType) Essence() string { return t.essence }

// Is reports whether t belongs to a group.
func (t MIMEType) Is(g Group) bool { return g.Has(t.essence) }

// Parameters yields the parameters in order, with names in lower case. Of two with one name, the first counts.
func (t MIMEType) Parameters() iter.Seq2[string, string] {
	return func(yield func(name, value string) bool) {
		seen := map[string]bool{}
		for rest := t.parameters; rest != ""; {
			var name, value string
			var ok bool
			if name, value, rest, ok = cutParameter(rest); !ok || seen[name] {
				continue
			}
			seen[name] = true
			if !yield(name, value) {
				return
			}
		}
	}
}

// Parameter returns the value of the parameter with the given lower-case name.
func (t MIMEType) Parameter(name string) (value string, ok bool) {
	for n, v := range t.Parameters() {
		if n == name {
			return v, true
		}
	}
	return "", false
}

// cutParameter is one turn of step 11 of "parse a MIME type". Both input and a non-empty rest begin with a semicolon.
func cutParameter(input string) (name, value, rest string, ok bool) {
	name, rest = cutBefore(trimLeftSpace(input[1:]), ";=")
	rest, hasValue := strings.CutPrefix(rest, "=")
	if !hasValue {
		return "", "", rest, false
	}
	if strings.HasPrefix(rest, `"`) {
		value, rest = cutQuoted(rest)
		_, rest = cutBefore(rest, ";")
	} else {
		value, rest = cutBefore(rest, ";")
		if value = trimRightSpace(value); value == "" {
			return "", "", rest, false
		}
	}
	return lowerASCII(name), value, rest, isToken(name) && isQuotable(value)
}

// String serializes t (section 4.5).
func (t MIMEType) String() string {
	if t.parameters == "" {
		return t.essence
	}
	var b strings.Builder
	b.WriteString(t.essence)
	for name, value := range t.Parameters() {
		if !isToken(value) {
			value = quote(value)
		}
		b.WriteString(";" + name + "=" + value)
	}
	return b.String()
}

// Minimize tells apart only the types that are processed differently (section 4.2). The caller says whether its user
// agent supports t.
func (t MIMEType) Minimize(supported bool) string {
	switch {
	case t.Is(GroupJavaScript):
		return "text/javascript"
	case t.Is(GroupJSON):
		return "application/json"
	case t.essence == imageSVG:
		return imageSVG
	case t.Is(GroupXML):
		return "application/xml"
	case supported:
		return t.essence
	}
	return ""
}
