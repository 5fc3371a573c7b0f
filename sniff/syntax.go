package sniff

import "strings"

// Header values are bytes, not UTF-8, so nothing here decodes runes.

var tokenBytes = byteSet("!#$%&'*+-.^_`|~0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz")

func byteSet(members string) (set [256]bool) {
	for i := range len(members) {
		set[members[i]] = true
	}
	return set
}

// isToken reports whether s is not empty and holds only HTTP token code points.
func isToken(s string) bool {
	for i := range len(s) {
		if !tokenBytes[s[i]] {
			return false
		}
	}
	return s != ""
}

// isQuotable reports whether s holds only HTTP quoted-string token code points.
func isQuotable(s string) bool {
	for i := range len(s) {
		if c := s[i]; c < ' ' && c != '\t' || c == 0x7F {
			return false
		}
	}
	return true
}

func isHTTPWhitespace(c byte) bool { return c == ' ' || c == '\t' || c == '\r' || c == '\n' }

func trimLeftSpace(s string) string {
	for s != "" && isHTTPWhitespace(s[0]) {
		s = s[1:]
	}
	return s
}

func trimRightSpace(s string) string {
	for s != "" && isHTTPWhitespace(s[len(s)-1]) {
		s = s[:len(s)-1]
	}
	return s
}

// cutBefore collects a sequence of bytes that are not in stops. The rest begins with the stop, if there was one.
func cutBefore(s, stops string) (collected, rest string) {
	if i := strings.IndexAny(s, stops); i >= 0 {
		return s[:i], s[i:]
	}
	return s, ""
}

// cutQuoted is Fetch's "collect an HTTP quoted string". The input begins with the opening quote.
func cutQuoted(input string) (value, rest string) {
	var b strings.Builder
	for i := 1; i < len(input); i++ {
		if input[i] == '"' {
			return b.String(), input[i+1:]
		}
		if input[i] == '\\' && i+1 < len(input) {
			i++
		}
		b.WriteByte(input[i])
	}
	return b.String(), ""
}

var quoteEscaper = strings.NewReplacer(`"`, `\"`, `\`, `\\`)

func quote(value string) string { return `"` + quoteEscaper.Replace(value) + `"` }

func lowerByte(c byte) byte {
	if 'A' <= c && c <= 'Z' {
		return c + 'a' - 'A'
	}
	return c
}

// lowerASCII differs from [strings.ToLower] in leaving all other bytes alone.
func lowerASCII(s string) string {
	for i := range len(s) {
		if lowerByte(s[i]) == s[i] {
			continue
		}
		b := []byte(s)
		for ; i < len(b); i++ {
			b[i] = lowerByte(b[i])
		}
		return string(b)
	}
	return s
}
