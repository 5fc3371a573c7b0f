// Package report turns the rows of a scan into something to hand over: a page, a SARIF log or a few lines of text.
package report

import (
	"errors"
	"strings"
	"unicode/utf8"

	"github.com/bulksniff/bulksniff/scanner"
	"github.com/bulksniff/bulksniff/sniff/verdict"
)

// An Audit counts every row, and keeps a bounded number of them. The zero value is ready for use.
type Audit struct {
	// Files names the result files, as the user gave them.
	Files []string
	// CutOff names those that end in the middle of a row.
	CutOff []string
	// Summary is nil if nothing is known of the scan but its rows.
	Summary *scanner.Summary
	// FewerSummaries says that Summary adds up fewer scans than there are Files.
	FewerSummaries bool
	// Version is that of bulksniff.
	Version string

	rows     scanner.Tally
	byRule   map[verdict.Rule]*spread
	dangers  dangers
	causes   causes
	prefixes places
	days     timeline
	listed   shortlist
	// fixable counts the rows that plan can act on.
	fixable int64
}

// maxKinds is far above the number of rules, error codes and reasons to skip that any release has.
const maxKinds = 200

// Write adds a row to a, which makes it a [scanner.Sink].
func (a *Audit) Write(row scanner.Result) error {
	r := &row
	if longestKind(r) > 64 || len(r.Findings)+len(r.RunsIn) > 32 {
		return errors.New("the row's rules, engines or codes are not those of a scan")
	}
	a.rows.Count(r)
	if len(a.rows.ByRule)+len(a.rows.ByError)+len(a.rows.BySkip) > maxKinds {
		return errors.New("the rows have over 200 different rules and codes, so they are not those of a scan")
	}
	if r.Error == nil && r.Skipped == "" && len(r.Findings) == 0 {
		return nil
	}
	at := placeOf(r)
	a.listed.offer(r, a.causes.add(r, at))
	if r.Error != nil || len(r.Findings) == 0 {
		return nil
	}
	if a.byRule == nil {
		a.byRule = map[verdict.Rule]*spread{}
	}
	for _, f := range r.Findings {
		if a.byRule[f.Rule] == nil {
			a.byRule[f.Rule] = new(spread)
		}
		a.byRule[f.Rule][f.Severity]++
	}
	a.prefixes.add(at, maxPrefixes)
	a.days.add(r)
	if r.Dangerous {
		a.dangers.add(r, at)
	}
	if canFix(r) {
		a.fixable++
	}
	return nil
}

func longestKind(r *scanner.Result) int {
	n := len(r.Skipped)
	if r.Error != nil {
		n = max(n, len(r.Error.Code))
	}
	for _, f := range r.Findings {
		n = max(n, len(f.Rule))
	}
	for _, e := range r.RunsIn {
		n = max(n, len(e))
	}
	return n
}

func canFix(r *scanner.Result) bool {
	return r.Fix != nil && len(r.Member) == 0 && strings.HasPrefix(r.URI, s3Scheme)
}

const s3Scheme = "s3://"

// A spread counts by severity.
type spread [verdict.High + 1]int64

func (s spread) total() (n int64) {
	for _, count := range s {
		n += count
	}
	return n
}

func (s *spread) add(o spread) {
	for severity, n := range o {
		s[severity] += n
	}
}

// clip returns a copy of s, which would otherwise hold on to the whole record it came from, of about limit bytes at most.
func clip(s string, limit int) string {
	if len(s) <= limit {
		return strings.Clone(s)
	}
	for end := limit - utf8.UTFMax; limit > end && !utf8.RuneStart(s[limit]); {
		limit--
	}
	return s[:limit] + "…"
}
