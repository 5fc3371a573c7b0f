package text

import (
	"fmt"
	"strings"
)

// Shell quotes s as one word for a command that a person will paste. Characters that do not show need the $'…' form
// of bash, zsh and POSIX.1-2024.
func Shell(s string) string {
	const safe = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+.,/:@"
	if s != "" && strings.Trim(s, safe) == "" {
		return s
	}
	if !strings.ContainsFunc(s, hidden) {
		return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
	}
	var b strings.Builder
	for _, c := range []byte(s) {
		if strings.IndexByte(safe, c) >= 0 {
			b.WriteByte(c)
		} else {
			fmt.Fprintf(&b, `\%03o`, c)
		}
	}
	return "$'" + b.String() + "'"
}
