package report

import (
	"bytes"
	"fmt"
	"io"
	"strings"

	"github.com/rivo/uniseg"

	"github.com/bulksniff/bulksniff/internal/text"
)

const maxTextGroups = 20

// TextOptions describes a terminal.
type TextOptions struct {
	// Width is where sentences wrap, or 0 for nowhere.
	Width int
	Color bool
}

// WriteText writes the totals and the largest groups.
func (a *Audit) WriteText(w io.Writer, opts TextOptions) error {
	t := terminal{TextOptions: opts}
	o := a.overview()
	t.paragraph("", "1", o.Headline)
	subject := o.Subject
	if o.Finished != "" {
		subject += ", scanned " + o.Finished
	}
	t.paragraph("", "", subject)

	var counts []string
	for _, s := range o.Severities() {
		counts = append(counts, text.Number(s.Count)+" "+s.Label)
	}
	t.WriteByte('\n')
	t.paragraph("", "", fmt.Sprintf("%s dangerous, %s mislabeled; by severity: %s.",
		text.Number(o.Totals.Dangerous), text.Number(o.Totals.Mislabeled), strings.Join(counts, ", ")))
	t.paragraph("", "", o.Coverage+".")
	for _, note := range o.Notes {
		t.paragraph("- ", "", note)
	}
	t.section("Dangerous", a.causes.groups(classDangerous))
	t.section("Other findings", a.causes.groups(classFinding))
	t.section("Not read", a.causes.groups(classError, classSkipped))
	_, err := t.WriteTo(w)
	return err
}

type terminal struct {
	TextOptions
	bytes.Buffer
}

var statusColors = map[string]string{"high": "1;31", "medium": "33", "low": "36", "error": "35", "skipped": "35"}

func (t *terminal) paint(color, s string) string {
	if !t.Color || color == "" {
		return s
	}
	return "\x1b[" + color + "m" + s + "\x1b[0m"
}

// paragraph wraps at spaces, and indents to the width of lead.
func (t *terminal) paragraph(lead, color, s string) {
	current := ""
	for word := range strings.SplitAfterSeq(s, " ") {
		if t.Width > 0 && current != "" && len(lead)+uniseg.StringWidth(current+strings.TrimSuffix(word, " ")) > t.Width {
			fmt.Fprintln(t, lead+t.paint(color, strings.TrimSuffix(current, " ")))
			lead, current = strings.Repeat(" ", len(lead)), ""
		}
		current += word
	}
	fmt.Fprintln(t, lead+t.paint(color, current))
}

func (t *terminal) section(title string, groups []group) {
	if len(groups) == 0 {
		return
	}
	fmt.Fprintf(t, "\n%s\n", t.paint("1", title))
	shown, left := firstGroups(groups, maxTextGroups)
	countWidth := 0
	for _, g := range shown {
		countWidth = max(countWidth, len(text.Number(g.count)))
	}
	for _, g := range shown {
		l := lineOf(g)
		status := t.paint(statusColors[l.Status], fmt.Sprintf("%-7s", l.Status))
		fmt.Fprintf(t, "  %s %*s  %s  %s\n", status, countWidth, text.Number(l.Count), l.Where, t.paint("2", l.Dates))
		what := l.Kind
		if l.Stored != "" {
			what += ": " + l.Stored
		}
		if l.Real != l.Stored {
			what += " → " + l.Real
		}
		t.paragraph(strings.Repeat(" ", countWidth+12), "", what)
	}
	if left > 0 {
		t.paragraph("  ", "", fmt.Sprintf("and %s in %s; -o FILE.html shows more", text.Count(left, "object"),
			text.Count(int64(len(groups)-len(shown)), "other group")))
	}
}
