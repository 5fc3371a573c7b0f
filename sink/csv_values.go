package sink

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// This file reads values as spreadsheets write them back, wherever that takes no guess.

func parseBool(cell string) (bool, error) {
	switch strings.ToLower(cell) {
	case "true", "1", "yes", "wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar":
		return true, nil
	case "false", "0", "no", "falsch", "faux", "falso", "onwaar":
		return false, nil
	}
	return false, fmt.Errorf("%.40q is neither true nor false", cell)
}

func parseChoice[T ~string](cell string, choices ...T) (T, error) {
	names := make([]string, len(choices))
	for i, choice := range choices {
		if names[i] = string(choice); strings.EqualFold(cell, names[i]) {
			return choice, nil
		}
	}
	return "", fmt.Errorf("%.40q is not one of %s", cell, strings.Join(names, ", "))
}

// A whole number has only zeros after its decimal mark, so three digits after a mark are taken for thousands.
var formattedCount = regexp.MustCompile(`^(\d+|[1-9]\d{0,2}(?:[,.' ’\x{A0}\x{202F}]\d{3})+)(?:[.,]00?)?$`)

func parseCount(cell string) (int64, error) {
	if n, err := strconv.ParseUint(cell, 10, 63); err == nil {
		return int64(n), nil
	}
	if m := formattedCount.FindStringSubmatch(cell); m != nil {
		digits := strings.FieldsFunc(m[1], func(c rune) bool { return c < '0' || c > '9' })
		if n, err := strconv.ParseInt(strings.Join(digits, ""), 10, 64); err == nil {
			return n, nil
		}
	}
	return 0, fmt.Errorf("%.40q is not a whole number; if a spreadsheet rounded it, use the file that the scan wrote", cell)
}

func parseTime(cell string) (time.Time, error) {
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02 15:04:05Z07:00", "2006-01-02T15:04:05", time.DateTime} {
		if t, err := time.Parse(layout, cell); err == nil {
			return t.UTC(), nil
		}
	}
	return time.Time{}, fmt.Errorf("%.40q is not a time like 2026-03-01T10:00:00Z; if a spreadsheet rewrote it, use the file that the scan wrote", cell)
}
