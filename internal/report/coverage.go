package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/bulksniff/bulksniff/internal/text"
	"github.com/bulksniff/bulksniff/scanner"
	"github.com/bulksniff/bulksniff/sniff/verdict"
)

// An overview is what every form of report says first.
type overview struct {
	Headline string
	// Subject names what was scanned, or else the result files.
	Subject  string
	Finished string
	// Totals is the scan's own count where there is one, since the results may leave rows out.
	Totals scanner.Tally
	// Whole says that every object is known to have been read.
	Whole    bool
	Coverage string
	Notes    []string
}

// SummaryFits reports whether the rows can have come from the scans of a.Summary. If not, reports ignore it.
func (a *Audit) SummaryFits() bool {
	s := a.Summary
	if s == nil {
		return false
	}
	for severity, n := range a.rows.BySeverity {
		if n > s.BySeverity[severity] {
			return false
		}
	}
	return a.rows.Objects <= s.Objects && a.rows.Dangerous <= s.Dangerous && a.rows.Mislabeled <= s.Mislabeled &&
		a.rows.Errors <= s.Errors && a.rows.Skipped <= s.Skipped
}

// LacksRows reports whether a complete scan wrote rows that the results no longer have. It goes by those that
// --min-severity cannot hide.
func (a *Audit) LacksRows() bool {
	s := a.Summary
	return s != nil && s.Complete && (a.rows.Errors < s.Errors-s.Known.Errors || a.rows.Skipped < s.Skipped ||
		a.rows.BySeverity[verdict.High] < s.BySeverity[verdict.High]-s.Known.BySeverity[verdict.High])
}

// succeeded reports whether nothing is known to be missing from the results.
func (a *Audit) succeeded() bool {
	s := a.Summary
	return a.rows.Errors == 0 && len(a.CutOff) == 0 && (s == nil || s.Complete && s.Errors == 0 && a.SummaryFits() && !a.LacksRows())
}

func (a *Audit) overview() overview {
	o := overview{Subject: nameSome(a.Files), Totals: a.rows, Coverage: "Coverage is unknown"}
	switch s := a.Summary; {
	case s == nil:
		o.note("No summary was given, so nothing shows how many objects were scanned, or whether the scan ended. " +
			"Both scan and report take --summary FILE.")
	case !a.SummaryFits():
		o.note("The results have more rows than the summary counts, so they are not from the same scan, and the summary was ignored.")
	default:
		o.useSummary(s)
		if a.FewerSummaries {
			o.Whole = false
			o.note("There are more result files than summaries. The coverage of a scan without one is unknown.")
		}
	}
	if len(a.CutOff) > 0 {
		o.Whole = false
		o.note("The last row of %s is cut off. Any rows after it are missing.", nameSome(a.CutOff))
	}
	if n := o.Totals.Errors; n > 0 {
		o.note("%s could not be read, and may hide anything: %s.", text.Count(n, "object"), breakdown(o.Totals.ByError))
	}
	if n := o.Totals.Skipped; n > 0 {
		o.note("%s judged by metadata alone: %s.", were(n), breakdown(o.Totals.BySkip))
	}
	o.Headline = o.headline()
	if a.SummaryFits() {
		o.noteAbsentRows(a.Summary, a.rows)
		if a.Summary.Sample != nil {
			o.Headline += " (sample)"
		}
	}
	return o
}

func (o *overview) useSummary(s *scanner.Summary) {
	o.Totals = s.Tally
	if len(s.Sources) > 0 {
		o.Subject = nameSome(s.Sources)
	}
	if !s.Finished.IsZero() {
		o.Finished = s.Finished.UTC().Format("2006-01-02 15:04 UTC")
	}
	o.Coverage = fmt.Sprintf("Read %s of %s", text.Number(s.Objects-s.Errors-s.Skipped), text.Count(s.Objects, "object"))
	o.Whole = s.Complete && s.Errors+s.Skipped+s.Excluded == 0 && s.Sample == nil && s.Objects > 0
	if !s.Complete {
		o.Coverage += " before the scan stopped"
		o.note("The scan is incomplete: %s. An unknown number of objects were never reached.", sentence(cmp.Or(s.Stopped, "it did not end")))
	}
	if sample := s.Sample; sample != nil {
		o.Coverage += " in a " + strconv.FormatFloat(sample.Percent, 'g', -1, 64) + "% sample"
		o.note("The counts are those of the sample. Of all %s listed, about %s are dangerous and about %s mislabeled (95%% confidence intervals).",
			text.Count(sample.Listed, "object"), interval(sample.Dangerous), interval(sample.Mislabeled))
	}
	if s.Excluded > 0 {
		o.note("%s left out by --include or --exclude.", were(s.Excluded))
	}
	if s.Vanished > 0 {
		o.note("%s deleted between the listing and the read.", were(s.Vanished))
	}
	if s.Reused > 0 {
		o.note("%s unchanged, and judged as an earlier scan had read them.", were(s.Reused))
	}
	if s.Ignored > 0 {
		o.note("The configuration ignored %s.", text.Count(s.Ignored, "finding"))
	}
}

func (o *overview) noteAbsentRows(s *scanner.Summary, rows scanner.Tally) {
	absent := map[string]int64{"unread": s.Errors + s.Skipped - rows.Errors - rows.Skipped}
	for severity, n := range s.BySeverity {
		absent[severity.String()] = n - rows.BySeverity[severity]
	}
	why := "hidden by --min-severity, or removed from the results"
	if s.Known.Objects > 0 {
		why = "known to the baseline, " + why
	}
	if list := breakdown(absent); list != "" {
		o.note("In the totals, but with no row to list: %s (%s).", list, why)
	}
}

func (o *overview) note(format string, args ...any) {
	o.Notes = append(o.Notes, fmt.Sprintf(format, args...))
}

func (o *overview) headline() string {
	t := o.Totals
	switch {
	case t.Dangerous > 0:
		return text.Count(t.Dangerous, "object") + " can run script in a browser"
	case t.Mislabeled == 1:
		return "1 object is mislabeled"
	case t.Mislabeled > 0:
		return text.Count(t.Mislabeled, "object") + " are mislabeled"
	case t.BySeverity[verdict.High]+t.BySeverity[verdict.Medium]+t.BySeverity[verdict.Low] > 0:
		return "There are findings to review"
	case o.Whole:
		return "Nothing is dangerous or mislabeled"
	}
	return "Nothing dangerous or mislabeled in what was read"
}

// Severities returns the totals, from high to info.
func (o overview) Severities() []labeledCount {
	var counts []labeledCount
	for s := verdict.High; s > verdict.None; s-- {
		counts = append(counts, labeledCount{s.String(), o.Totals.BySeverity[s]})
	}
	return counts
}

type labeledCount struct {
	Label string
	Count int64
}

func were(n int64) string {
	if n == 1 {
		return "1 object was"
	}
	return text.Count(n, "object") + " were"
}

func interval(e scanner.Estimate) string {
	return fmt.Sprintf("%s (%s to %s)", text.Number(e.Total), text.Number(e.Low), text.Number(e.High))
}

// breakdown lists the counts that are above zero, the largest first.
func breakdown[K ~string](counts map[K]int64) string {
	var parts []string
	for _, key := range slices.SortedFunc(maps.Keys(counts), func(a, b K) int {
		return cmp.Or(cmp.Compare(counts[b], counts[a]), cmp.Compare(a, b))
	}) {
		if counts[key] > 0 {
			parts = append(parts, text.Number(counts[key])+" "+string(key))
		}
	}
	return sentence(strings.Join(parts, ", "))
}

func nameSome(names []string) string {
	const shown = 5
	var parts []string
	for _, name := range names[:min(len(names), shown)] {
		if name == "-" {
			name = "(standard input)"
		}
		parts = append(parts, text.Name(clip(name, maxNameLength)))
	}
	if len(names) > shown {
		parts = append(parts, "and "+text.Number(int64(len(names)-shown))+" more")
	}
	return strings.Join(parts, ", ")
}

// NotRead counts the objects whose bytes were not seen.
func (o overview) NotRead() int64 { return o.Totals.Errors + o.Totals.Skipped }
