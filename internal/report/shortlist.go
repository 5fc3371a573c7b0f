package report

import (
	"cmp"
	"slices"
	"strings"

	"github.com/bulksniff/bulksniff/scanner"
)

const (
	maxListed = 10_000
	// examplesPerCause rows of each cause go before all others, so that no cause is missing from the table.
	examplesPerCause = 5
)

// A shortlist keeps the rows that matter most. Among equals it keeps the earliest.
type shortlist struct {
	kept []ranked
	// floor is the least rank that can still get in.
	floor   int
	offered int64
}

type ranked struct {
	*entry
	rank int
}

// exampleBonus lifts a rank above those that class and severity give.
const exampleBonus = 100

// offer takes the nth row of its cause.
func (s *shortlist) offer(r *scanner.Result, nth int64) {
	s.offered++
	rank := int(classOf(r))*10 + int(r.Severity)
	if nth <= examplesPerCause {
		rank += exampleBonus
	}
	if rank < s.floor {
		return
	}
	if s.kept = append(s.kept, ranked{&entry{factsOf(r), adviceFor(r)}, rank}); len(s.kept) == maxListed+maxListed/4 {
		s.sort()
		s.kept = slices.Delete(s.kept, maxListed, len(s.kept))
		s.floor = s.kept[maxListed-1].rank + 1
	}
}

func (s *shortlist) sort() {
	slices.SortStableFunc(s.kept, func(a, b ranked) int { return cmp.Compare(b.rank, a.rank) })
}

// best returns up to n rows, the worst first and then by name.
func (s *shortlist) best(n int) []ranked {
	s.sort()
	best := slices.Clone(s.kept[:min(n, maxListed, len(s.kept))])
	slices.SortStableFunc(best, func(a, b ranked) int {
		return cmp.Or(cmp.Compare(b.rank%exampleBonus, a.rank%exampleBonus), strings.Compare(a.Name, b.Name))
	})
	return best
}
