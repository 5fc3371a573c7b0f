package sink

import (
	"strings"

	"github.com/rivo/uniseg"
)

// fitting returns how many bytes of s fit in width columns. It takes at least one character, so that wrapping ends.
func fitting(s string, width int) int {
	rest, state := s, -1
	for rest != "" {
		_, after, columns, next := uniseg.FirstGraphemeClusterInString(rest, state)
		if width -= columns; width < 0 && len(rest) < len(s) {
			break
		}
		rest, state = after, next
	}
	return len(s) - len(rest)
}

func shorten(s string, width int) string {
	if fitting(s, width) == len(s) {
		return s
	}
	return s[:fitting(s, width-1)] + "…"
}

// wrap splits s into lines that join to s again, preferably after a separator. A width of 0 gives one line.
func wrap(s string, width int, separator string) []string {
	var lines []string
	for width > 0 {
		n := fitting(s, width)
		if n == len(s) {
			break
		}
		if i := strings.LastIndex(s[:n], separator); i >= n/2 {
			n = i + len(separator)
		} else if visible := len(strings.TrimRight(s[:n], " ")); visible > 0 {
			n = visible // spaces show at the start of a line, and not at its end
		}
		lines, s = append(lines, s[:n]), s[n:]
	}
	return append(lines, s)
}
