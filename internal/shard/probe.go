package shard

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// A PageFunc returns the next keys after a given one, in byte order, and whether more follow. It is safe for
// concurrent use. The page is not empty if more follow.
type PageFunc func(ctx context.Context, after string) (keys []string, more bool, err error)

// Probe cuts a listing of any size into n shards of about equal size, from about budget pages of it. It calls progress
// with the number of pages so far.
//
// It is a stratified form of Knuth's estimate of the size of a tree: a prefix that has not been looked into is taken
// to be as large as the nearest ones of its shape that have. The ranges always cover every key. Only their sizes
// depend on the estimate.
func Probe(ctx context.Context, list PageFunc, n, budget int, progress func(pages int64)) ([]Shard, error) {
	var pages atomic.Int64
	checked := func(ctx context.Context, after string) ([]string, bool, error) {
		pages.Add(1)
		keys, more, err := list(ctx, after)
		switch {
		case err != nil:
		case len(keys) == 0 && more:
			err = errors.New("the store gave an empty page, and said that more follow")
		case len(keys) > 0 && (keys[0] <= after || !slices.IsSorted(keys)):
			err = errUnordered
		}
		return keys, more, err
	}
	p := &prober{root: &node{}, shards: n, width: min(max(budget/400, 6), 128), random: rand.New(rand.NewPCG(1, 1))}
	for round := []*node{p.root}; len(round) > 0; {
		group, ctx := errgroup.WithContext(ctx)
		for _, n := range round {
			group.Go(func() error { return n.expand(ctx, checked) })
		}
		if err := group.Wait(); err != nil {
			return nil, err
		}
		progress(pages.Load())
		estimate(p.root)
		if round = p.descend(); pages.Load() < int64(budget) {
			round = p.choose(round)
		}
	}
	estimate(p.root) // with the descents that ended last
	pieces := p.root.appendPieces(nil)
	if len(pieces) == 0 {
		return nil, ErrEmpty
	}
	// A key that itself holds the character beyond can be met twice, and so out of turn.
	slices.SortStableFunc(pieces, func(a, b piece) int { return strings.Compare(a.first, b.first) })
	return cut(pieces, n), nil
}

func (n *node) appendPieces(pieces []piece) []piece {
	if n.parts == nil {
		return append(pieces, piece{n.first, n.size})
	}
	for _, part := range n.parts {
		if part.child != nil {
			pieces = part.child.appendPieces(pieces)
		} else {
			pieces = append(pieces, part.piece)
		}
	}
	return pieces
}

// Budget is the number of pages that is worth spending on a split into n shards. At S3's prices, 20,000 cost ten cents.
func Budget(n int) int { return max(20_000, 150*min(n, 2000)) }
