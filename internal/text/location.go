package text

import (
	"strconv"
	"strings"
)

const (
	memberMark  = " › "
	versionMark = " (version "
)

// Location shows an object to a person: its URI, the members that lead into it and its version, each as by [Name]. No
// two objects print alike.
func Location(uri string, member []string, versionID string) string {
	s := locationPart(uri)
	if versionID != "" {
		s += versionMark + locationPart(versionID) + ")"
	}
	var b strings.Builder
	b.WriteString(s)
	for _, name := range member {
		b.WriteString(memberMark + locationPart(name))
	}
	return b.String()
}

func locationPart(s string) string {
	name := Name(s)
	if name == s && (strings.Contains(s, "›") || strings.Contains(s, "(version")) {
		return strconv.Quote(s)
	}
	return name
}
