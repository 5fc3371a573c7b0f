package sourcetest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/bulksniff/bulksniff/sources"
)

func (s *suite) checkBatches(ctx context.Context) error {
	batched := false
	err := s.with(func(src sources.Source) error {
		_, batched = src.(sources.BatchSource)
		return nil
	})
	if err != nil || !batched {
		return err
	}
	for _, r := range s.ranges() {
		for _, done := range s.doneSets(r) {
			err := s.with(func(src sources.Source) error { return s.compareBatches(ctx, src.(sources.BatchSource), r, done) })
			if err != nil {
				return fmt.Errorf("%q with done %q: %w", r, done, err)
			}
		}
	}
	return s.with(func(src sources.Source) error {
		for range src.(sources.BatchSource).Batches(ctx, sources.Range{}, nil) {
			break
		}
		return s.with(func(src sources.Source) error { return s.cancelBatches(ctx, src.(sources.BatchSource)) })
	})
}

// doneSets returns what earlier attempts at r might have finished.
func (s *suite) doneSets(r sources.Range) [][]sources.Range {
	in := s.within(r)
	if len(in) < 5 {
		return [][]sources.Range{nil, {r}}
	}
	fifth := func(n int) string { return in[n*len(in)/5].Key }
	return [][]sources.Range{
		nil,
		{{After: r.After, Through: fifth(1)}, {After: fifth(2), Through: fifth(3)}},
		{{After: fifth(0), Through: fifth(1)}, {After: fifth(1), Through: fifth(2)}, {After: fifth(3), Through: r.Through}},
	}
}

func (s *suite) compareBatches(ctx context.Context, src sources.BatchSource, r sources.Range, done []sources.Range) error {
	var (
		batches   []sources.Batch
		unordered bool
	)
	for batch, err := range src.Batches(ctx, r, done) {
		if err != nil {
			return err
		}
		if unordered && !batch.Unordered {
			return errors.New("an ordered batch follows an unordered one")
		}
		unordered = batch.Unordered
		batches = append(batches, batch)
	}
	// The batches are looked at only now, which shows a source that reuses a slice it has given away.
	var got []sources.Object
	for _, batch := range batches {
		got = append(got, batch.Objects...)
	}
	slices.SortFunc(got, func(a, b sources.Object) int { return cmp.Compare(a.Key, b.Key) })
	if unordered {
		return sameObjects(got, s.within(r))
	}
	want := slices.DeleteFunc(s.within(r), func(obj sources.Object) bool {
		return slices.ContainsFunc(done, func(d sources.Range) bool { return d.Contains(obj.Key) })
	})
	if err := sameObjects(got, want); err != nil {
		return err
	}
	tiles := slices.Clone(done)
	for _, batch := range batches {
		if err := sameObjects(batch.Objects, s.within(batch.Covers)); err != nil {
			return fmt.Errorf("the batch that covers %q: %w", batch.Covers, err)
		}
		tiles = append(tiles, batch.Covers)
	}
	if len(got) > 0 {
		if err := s.read(ctx, got[0], span{0, headerBytes}); err != nil {
			return err
		}
	}
	return checkTiling(r, tiles)
}

// checkTiling reports a gap or an overlap. After a gap, a resumed scan would never know that it is finished.
func checkTiling(r sources.Range, tiles []sources.Range) error {
	empty := func(t sources.Range) bool { return t.Through != "" && t.Through <= t.After }
	if tiles = slices.DeleteFunc(tiles, empty); len(tiles) == 0 && empty(r) {
		return nil
	}
	slices.SortFunc(tiles, func(a, b sources.Range) int { return cmp.Compare(a.After, b.After) })
	reached := r.After
	for i, tile := range tiles {
		if tile.After != reached || i > 0 && reached == "" {
			return fmt.Errorf("the ranges have a gap or an overlap: one ends at %q and the next starts after %q", reached, tile.After)
		}
		reached = tile.Through
	}
	if len(tiles) == 0 || reached != r.Through {
		return fmt.Errorf("the ranges end at %q", reached)
	}
	return nil
}

func (s *suite) cancelBatches(ctx context.Context, src sources.BatchSource) error {
	ctx, cancel := context.WithCancel(ctx)
	cancel()
	for _, err := range src.Batches(ctx, sources.Range{}, nil) {
		if errors.Is(err, context.Canceled) {
			return nil
		}
	}
	if len(s.listed) > 0 {
		return errors.New("a cancelled listing gave no error that wraps context.Canceled")
	}
	return nil
}
