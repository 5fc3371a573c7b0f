package cli

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/bulksniff/bulksniff/sink"
)

// A choiceValue is a flag that takes one of a few names.
type choiceValue[T comparable] struct {
	target  *T
	choices []T
}

func choice[T comparable](target *T, choices ...T) choiceValue[T] {
	return choiceValue[T]{target, choices}
}

func formatChoice(target *sink.Format) choiceValue[sink.Format] {
	return choice(target, sink.FormatJSONL, sink.FormatCSV, sink.FormatTable)
}

func (c choiceValue[T]) Set(name string) error {
	for _, value := range c.choices {
		if strings.EqualFold(fmt.Sprint(value), name) {
			*c.target = value
			return nil
		}
	}
	return errors.New("use " + listOf(c.choices))
}

func (c choiceValue[T]) String() string {
	if *c.target == *new(T) {
		return ""
	}
	return fmt.Sprint(*c.target)
}

func (choiceValue[T]) Type() string { return "string" }

func (c choiceValue[T]) names() []string { return namesOf(c.choices) }

func namesOf[T any](values []T) []string {
	names := make([]string, len(values))
	for i, value := range values {
		names[i] = fmt.Sprint(value)
	}
	return names
}

// listOf writes two or more values as "a, b or c".
func listOf[T any](values []T) string {
	names := namesOf(values)
	return strings.Join(names[:len(names)-1], ", ") + " or " + names[len(names)-1]
}

// A repeatable is a flag that checks and takes each use as it comes.
type repeatable func(string) error

func (r repeatable) Set(value string) error { return r(value) }
func (repeatable) String() string           { return "" }
func (repeatable) Type() string             { return "stringArray" }

// A duration also knows days, as in "30d".
type duration time.Duration

func (d *duration) Set(value string) error {
	unit := time.Duration(1)
	if days, ok := strings.CutSuffix(value, "d"); ok && strings.Trim(days, "0123456789.") == "" {
		value, unit = days+"h", 24
	}
	parsed, err := time.ParseDuration(value)
	if err != nil || parsed < 0 || parsed*unit/unit != parsed {
		return errors.New("write a duration with its unit, such as 45s, 90m, 6h or 30d")
	}
	*d = duration(parsed * unit)
	return nil
}

func (d *duration) String() string {
	if *d == 0 {
		return ""
	}
	return d.value().String()
}

func (*duration) Type() string { return "duration" }

func (d *duration) value() time.Duration { return time.Duration(*d) }

// A percent lies in (0, 100] once it is set.
type percent float64

func (p *percent) Set(value string) error {
	parsed, err := strconv.ParseFloat(strings.TrimSpace(strings.TrimSuffix(value, "%")), 64)
	if err != nil || !(parsed > 0 && parsed <= 100) {
		return errors.New("give a percentage above 0 and up to 100, such as 0.5")
	}
	*p = percent(parsed)
	return nil
}

func (p *percent) String() string {
	if *p == 0 {
		return ""
	}
	return strconv.FormatFloat(float64(*p), 'f', -1, 64)
}

func (*percent) Type() string { return "percent" }
