package scanner

import (
	"context"
	"errors"
	"iter"
	"math/rand/v2"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/bulksniff/bulksniff/sources"
)

// These tests run on synctest's clock, so their sleeps take no time and prove the same on a loaded machine.

func TestReadsOverlapAndRowsKeepTheirOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const workers = 32
		b := mixedBucket(1000)
		var inFlight, most atomic.Int64
		b.onRead = func(_ context.Context, key string) error {
			for n := inFlight.Add(1); n > most.Load(); {
				most.CompareAndSwap(most.Load(), n)
			}
			defer inFlight.Add(-1)
			time.Sleep(time.Duration(10+fingerprint([]byte(key))[0]%20) * time.Millisecond)
			return nil
		}
		got, summary := mustScan(t, Options{All: true, Workers: workers}, b)
		same(t, "rows", got.names(), b.keys(sources.Range{}))
		same(t, "most reads in flight", most.Load(), workers)
		if took, ideal := summary.Finished.Sub(summary.Started), 1000*20*time.Millisecond/workers; took > ideal*11/10 {
			t.Errorf("took %v of simulated time, and %v would do", took, ideal)
		}
	})
}

func TestAStalledReadOrSinkHoldsTheListingBack(t *testing.T) {
	for _, stalled := range []string{"read", "sink"} {
		synctest.Test(t, func(t *testing.T) {
			b := mixedBucket(2 * minWindow)
			ctx, cancel := context.WithCancel(t.Context())
			sink := SinkFunc(func(Result) error { <-ctx.Done(); return nil })
			b.onRead = func(ctx context.Context, key string) error {
				if stalled == "read" && key == keyOf(0) {
					<-ctx.Done()
				}
				return ctx.Err()
			}
			go func() {
				synctest.Wait()
				if listed := b.listed.Load(); listed > minWindow+2*maxJobSize {
					t.Errorf("stalled %s: %d objects were listed", stalled, listed)
				}
				cancel()
			}()
			if _, err := newScanner(t, Options{Workers: 2}).Scan(ctx, sink, input(b)); !errors.Is(err, context.Canceled) {
				t.Errorf("stalled %s: error = %v", stalled, err)
			}
		})
	}
}

type flushedRows struct {
	rows
	flushed atomic.Int64
}

func (f *flushedRows) Flush() error {
	f.flushed.Store(int64(len(f.rows)))
	return nil
}

func TestRowsStreamWhileTheListingWaits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, sink := mixedBucket(1000), &flushedRows{}
		b.onList = func(_ context.Context, key string) error {
			if key == keyOf(777) {
				time.Sleep(time.Second)
				same(t, "rows flushed", sink.flushed.Load(), 777)
			}
			return nil
		}
		if _, err := newScanner(t, Options{All: true}).Scan(t.Context(), sink, input(b)); err != nil {
			t.Error(err)
		}
	})
}

func TestAStoppedScanWritesNoErrorRows(t *testing.T) {
	expired := &sources.Error{Code: sources.CodeAccessDenied, Err: errors.New("expired"), Fatal: true}
	for _, cause := range []error{context.Canceled, expired, syscall.ENOSPC} {
		b := mixedBucket(3 * minWindow)
		ctx, cancel := context.WithCancel(t.Context())
		b.onRead = func(ctx context.Context, key string) error {
			if key == keyOf(300) && errors.Is(cause, context.Canceled) {
				cancel()
			} else if key == keyOf(300) && sources.IsFatal(cause) {
				return cause
			}
			return ctx.Err()
		}
		var got rows
		sink := SinkFunc(func(r Result) error {
			if len(got) == 300 {
				return syscall.ENOSPC
			}
			return got.Write(r)
		})
		summary, err := newScanner(t, Options{All: true, Workers: 4}).Scan(ctx, sink, input(b))
		cancel()
		if !errors.Is(err, cause) || summary.Complete || summary.Errors > 0 || b.reads.Load() > 2*minWindow {
			t.Errorf("%v: error = %v, %d error rows, %d reads", cause, err, summary.Errors, b.reads.Load())
		}
		if len(got) > 0 {
			same(t, "rows", got.names(), b.keys(sources.Range{})[:len(got)])
		}
	}
}

// A quietSource breaks the contract in the likeliest way: it ends with no error when it is cancelled.
type quietSource struct{ cancel func() }

func (q quietSource) Objects(context.Context, sources.Range) iter.Seq2[sources.Object, error] {
	return func(func(sources.Object, error) bool) { q.cancel() }
}

func TestAListingCutShortIsNotComplete(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	if _, err := newScanner(t, Options{AllowEmpty: true}).Scan(ctx, &rows{}, input(quietSource{cancel})); !errors.Is(err, context.Canceled) {
		t.Errorf("error = %v", err)
	}
}

// A stream's objects can be read only while the listing stands at them.
type stream struct{ *bucket }

func (s stream) Objects(ctx context.Context, r sources.Range) iter.Seq2[sources.Object, error] {
	var at atomic.Pointer[string]
	s.onRead = func(_ context.Context, key string) error {
		if key != *at.Load() {
			return errors.New("the stream has moved on")
		}
		return nil
	}
	return func(yield func(sources.Object, error) bool) {
		for obj, err := range s.bucket.Objects(ctx, r) {
			obj.Ephemeral = true
			if at.Store(&obj.Key); !yield(obj, err) {
				return
			}
		}
	}
}

func TestEveryKindOfSourceGivesTheSameRows(t *testing.T) {
	want, _ := mustScan(t, Options{}, mixedBucket(500))
	for name, source := range map[string]sources.Source{
		"stream":    stream{mixedBucket(500)},
		"split":     &splitBucket{bucket: mixedBucket(500), rng: rand.New(rand.NewPCG(1, 1))},
		"unordered": &splitBucket{bucket: mixedBucket(500), rng: rand.New(rand.NewPCG(1, 1)), disorderAfter: 20},
	} {
		got, _ := mustScan(t, Options{}, source)
		same(t, name, got.sortedJSON(t), want.sortedJSON(t))
	}
}
