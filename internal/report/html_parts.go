package report

import (
	"github.com/bulksniff/bulksniff/internal/text"
	"github.com/bulksniff/bulksniff/sniff/verdict"
)

// A line is a group in words.
type line struct {
	Status, Kind, Stored, Real, Where, Dates string
	Count                                    int64
}

func lineOf(g group) line {
	return line{g.status(), text.Line(g.kind), g.stored, g.actual, g.name(), g.dates(), g.count}
}

type groupTable struct {
	Open, Folded []line
	// Left counts the objects of the groups that were left out.
	Left int64
}

func tableOf(groups []group, limit int) groupTable {
	groups, left := firstGroups(groups, limit)
	lines := make([]line, len(groups))
	for i, g := range groups {
		lines[i] = lineOf(g)
	}
	open, folded := fold(lines, openLines)
	return groupTable{open, folded, left}
}

type dangerCard struct {
	line
	advice
	Title        string
	Open, Folded []facts
	// Left counts the objects that the card does not name.
	Left int64
}

func cardOf(d *danger, limit int) dangerCard {
	examples := d.examples[:min(len(d.examples), limit)]
	open, folded := fold(examples, 3)
	return dangerCard{
		line: lineOf(group{d.cause, d.where}), advice: d.advice, Title: helpFor(verdict.Rule(d.kind)).Title,
		Open: open, Folded: folded, Left: d.where.count - int64(len(examples)),
	}
}

// fold hides nothing where that would save only a line or two.
func fold[E any](list []E, n int) (open, folded []E) {
	if len(list) <= n+2 {
		return list, nil
	}
	return list[:n], list[n:]
}

type ruleNote struct{ Name, Meaning, Remedy string }
