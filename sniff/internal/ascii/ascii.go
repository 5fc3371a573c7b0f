// Package ascii compares text as browsers do. Package strings folds by Unicode, where "ſandbox" equals "sandbox".
package ascii

// Text is a string or its bytes.
type Text interface{ ~string | ~[]byte }

func lower(c byte) byte {
	if 'A' <= c && c <= 'Z' {
		return c + 'a' - 'A'
	}
	return c
}

// Lower returns s with A to Z in lower case. It allocates only if there are any.
func Lower(s string) string {
	for i := range len(s) {
		if lower(s[i]) != s[i] {
			b := []byte(s)
			for ; i < len(b); i++ {
				b[i] = lower(b[i])
			}
			return string(b)
		}
	}
	return s
}

// HasPrefixFold reports whether s starts with prefix, in any case.
func HasPrefixFold[T Text](s T, prefix string) bool {
	if len(s) < len(prefix) {
		return false
	}
	for i := range len(prefix) {
		if lower(s[i]) != lower(prefix[i]) {
			return false
		}
	}
	return true
}

// EqualFold reports whether a is b, in any case.
func EqualFold[T Text](a T, b string) bool { return len(a) == len(b) && HasPrefixFold(a, b) }
