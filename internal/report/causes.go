package report

import (
	"cmp"
	"slices"
	"strings"

	"github.com/bulksniff/bulksniff/internal/text"
	"github.com/bulksniff/bulksniff/scanner"
	"github.com/bulksniff/bulksniff/sniff/verdict"
)

const (
	maxCauses        = 1000
	maxCauseBranches = 64
	maxTypeLength    = 128
	otherTypes       = "(other types)"
)

// A class is the part of a report that a row belongs to. A greater one matters more.
type class int

const (
	classSkipped class = iota
	classFinding
	classError
	classDangerous
)

func classOf(r *scanner.Result) class {
	switch {
	case r.Error != nil:
		return classError
	case len(r.Findings) == 0:
		return classSkipped
	case r.Dangerous:
		return classDangerous
	}
	return classFinding
}

// A cause is what the objects of one broken uploader have in common, besides their place.
type cause struct {
	class    class
	severity verdict.Severity
	// kind is the worst finding's rule, the error's code, or the reason to skip.
	kind           string
	stored, actual string
}

func causeOf(r *scanner.Result) cause {
	c := cause{class: classOf(r)}
	switch c.class {
	case classError:
		c.kind = string(r.Error.Code)
	case classSkipped:
		c.kind = string(r.Skipped)
	default:
		c.severity, c.kind, c.stored, c.actual = r.Severity, string(worstFinding(r).Rule), storedType(r), realType(r)
	}
	return c
}

func worstFinding(r *scanner.Result) verdict.Finding {
	return slices.MaxFunc(r.Findings, func(a, b verdict.Finding) int { return cmp.Compare(a.Severity, b.Severity) })
}

// storedType drops parameters, since a multipart boundary would make each object a cause of its own. They stay where
// they may hide a second type.
func storedType(r *scanner.Result) string {
	if r.DeclaredFrom == verdict.FromNone || r.DeclaredFrom == "" {
		return "(none)"
	}
	stored := r.Declared
	if essence, _, _ := strings.Cut(stored, ";"); essence != "" && !strings.Contains(stored, ",") {
		stored = essence
	}
	return text.Name(clip(stored, maxTypeLength))
}

// realType prefers the type that a fix names where the bytes say little, as those of a style sheet do.
func realType(r *scanner.Result) string {
	actual := r.Detected
	vague := actual == "" || actual == "text/plain" || actual == "application/octet-stream"
	if vague && !r.Dangerous && r.Fix != nil && r.Fix.ContentType != nil && *r.Fix.ContentType != "" {
		actual, _, _ = strings.Cut(*r.Fix.ContentType, ";")
	}
	if actual == "" {
		return "(not read)"
	}
	return text.Name(clip(actual, maxTypeLength))
}

type causes map[cause]*places

// add returns how many rows have had r's cause.
func (cs *causes) add(r *scanner.Result, at place) int64 {
	if *cs == nil {
		*cs = causes{}
	}
	c := causeOf(r)
	where := (*cs)[c]
	if where == nil && len(*cs) >= maxCauses && c.stored != "" {
		c.stored, c.actual = otherTypes, otherTypes
		where = (*cs)[c]
	}
	if where == nil {
		where = new(places)
		c.kind = strings.Clone(c.kind)
		(*cs)[c] = where
	}
	where.add(at, maxCauseBranches)
	return where.all.count
}

// A group is one line of a report: a cause in a place.
type group struct {
	cause
	place
}

// groups returns the lines of some classes, the worst first and then the largest.
func (cs causes) groups(classes ...class) []group {
	var groups []group
	for c, where := range cs {
		if slices.Contains(classes, c.class) {
			for _, p := range where.divide(4, 0.15, 5) {
				groups = append(groups, group{c, p})
			}
		}
	}
	slices.SortFunc(groups, func(a, b group) int {
		return cmp.Or(cmp.Compare(b.class, a.class), cmp.Compare(b.severity, a.severity), cmp.Compare(b.count, a.count),
			strings.Compare(a.folder, b.folder), strings.Compare(a.kind, b.kind), strings.Compare(a.stored, b.stored), strings.Compare(a.actual, b.actual))
	})
	return groups
}

// firstGroups returns up to n groups, and counts the objects of the others.
func firstGroups(groups []group, n int) (first []group, objectsLeft int64) {
	n = min(n, len(groups))
	for _, g := range groups[n:] {
		objectsLeft += g.count
	}
	return groups[:n], objectsLeft
}

// status is the word that stands where a finding has its severity.
func (c cause) status() string {
	switch c.class {
	case classError:
		return "error"
	case classSkipped:
		return "skipped"
	}
	return c.severity.String()
}
