package scanner

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestASampleRepeatsAndEstimatesTheWhole(t *testing.T) {
	b := mixedBucket(6000)
	first, summary := mustScan(t, Options{SamplePercent: 10, All: true}, b)
	same(t, "reads", b.reads.Load(), summary.Sample.Picked)
	if s := summary.Sample; s.Listed != 6000 || s.Picked < 500 || s.Picked > 700 || s.Dangerous.Low > 2000 || s.Dangerous.High < 2000 {
		t.Errorf("sample = %+v", s)
	}
	again, _ := mustScan(t, Options{SamplePercent: 10, All: true}, b)
	same(t, "second sample", again.names(), first.names())

	larger, _ := mustScan(t, Options{SamplePercent: 20, All: true}, b)
	names := larger.names()
	for _, name := range first.names() {
		if _, found := slices.BinarySearch(names, name); !found {
			t.Fatalf("%s is in the 10%% sample and not in the 20%% one", name)
		}
	}
}

func TestIntervalsCoverTheTruth(t *testing.T) {
	const listed, trials = 2000, 400
	rng := rand.New(rand.NewPCG(1, 2))
	for _, share := range []float64{0.02, 0.2, 0.9} {
		for _, truth := range []int64{0, 1, 20, 1000, listed} {
			covered := 0
			for range trials {
				var picked, seen int64
				for i := range int64(listed) {
					if rng.Float64() < share {
						picked++
						seen += min(max(truth-i, 0), 1)
					}
				}
				if e := estimateTotal(seen, picked, listed); e.Low <= truth && truth <= e.High {
					covered++
				}
			}
			if covered < trials*93/100 {
				t.Errorf("%d of %d, sampled at %v: covered in %d of %d trials", truth, listed, share, covered, trials)
			}
		}
	}
}

func TestEstimateEdges(t *testing.T) {
	same(t, "everything read", estimateTotal(7, 100, 100), Estimate{Seen: 7, Total: 7, Low: 7, High: 7})
	same(t, "nothing read", estimateTotal(0, 0, 100), Estimate{High: 100})
	// Newcombe (1998) gives 0.2535 to 0.3682 for 81 of 263, by the score method with continuity correction.
	e := estimateTotal(81, 263, 1e9)
	same(t, "published bounds", []int64{(e.Low + 5e4) / 1e5, (e.High + 5e4) / 1e5}, []int64{2535, 3682})
}
