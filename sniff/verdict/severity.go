package verdict

import (
	"fmt"
	"slices"
)

// Severity ranks findings. A greater one is worse.
type Severity int

// The severities, in order.
const (
	None Severity = iota
	Info
	Low
	Medium
	High
)

var severityNames = []string{"none", "info", "low", "medium", "high"}

// String returns the name that rows use.
func (s Severity) String() string {
	if s < None || s > High {
		return fmt.Sprintf("severity(%d)", int(s))
	}
	return severityNames[s]
}

// MarshalText returns the name that rows use.
func (s Severity) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText accepts the names that rows use.
func (s *Severity) UnmarshalText(name []byte) error {
	i := slices.Index(severityNames, string(name))
	if i < 0 {
		return fmt.Errorf("unknown severity %q: use info, low, medium or high", name)
	}
	*s = Severity(i)
	return nil
}
