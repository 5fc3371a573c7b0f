package shard

import (
	"cmp"
	"math"
	"slices"
	"sort"
	"strings"
)

// estimate sizes every node below root. A node that has not been expanded takes the mean size of the nearest measured
// nodes of its shape.
func estimate(root *node) {
	known := map[shape]*yardstick{}
	root.collect(known)
	root.refine(known)
}

func (n *node) collect(known map[shape]*yardstick) {
	if n.measured > 0 {
		if known[n.shape] == nil {
			known[n.shape] = &yardstick{sums: []float64{0}}
		}
		known[n.shape].add(n)
	}
	for child := range n.children() {
		child.collect(known)
	}
}

func (n *node) refine(known map[shape]*yardstick) {
	n.size, n.guess = 0, false
	if n.parts == nil {
		other := n.shape
		other.last = !other.last
		y := cmp.Or(known[n.shape], known[other])
		if n.guess, n.doubt = y == nil, 2; !n.guess {
			n.size, n.doubt = y.near(n.prefix), y.doubt()
		}
		return
	}
	var siblings mean
	for child := range n.children() {
		if child.refine(known); !child.guess {
			siblings = siblings.with(child.size)
		}
	}
	for _, part := range n.parts {
		if part.child == nil {
			n.size += part.size
			continue
		}
		if part.child.guess && part.child.parts == nil {
			part.child.size = max(siblings.value(), leastSize)
		}
		n.size += part.child.size
	}
}

// leastSize stands in for a node of which nothing is known but that it fills a page.
const leastSize = 1000

// A yardstick holds the measured nodes of one shape, in order of prefix.
type yardstick struct {
	prefixes []string
	sums     []float64 // of the sizes before each
	squares  float64
}

func (y *yardstick) add(n *node) {
	y.prefixes, y.sums = append(y.prefixes, n.prefix), append(y.sums, y.sums[len(y.sums)-1]+n.measured)
	y.squares += n.measured * n.measured
}

// doubt is the coefficient of variation, and more while there are few sizes to take it from.
func (y *yardstick) doubt() float64 {
	count := float64(len(y.prefixes))
	average := y.sums[len(y.prefixes)] / count
	return math.Sqrt(max(y.squares/count/average/average-1, 0)) + 0.5/(count*count)
}

// near returns the mean size of the nodes that share the longest start with prefix.
func (y *yardstick) near(prefix string) float64 {
	at, _ := slices.BinarySearch(y.prefixes, prefix)
	shared := 0
	for _, neighbour := range y.prefixes[max(at-1, 0):min(at+1, len(y.prefixes))] {
		shared = max(shared, sharedLength(prefix, neighbour))
	}
	from, _ := slices.BinarySearch(y.prefixes, prefix[:shared])
	count := sort.Search(len(y.prefixes)-from, func(i int) bool { return !strings.HasPrefix(y.prefixes[from+i], prefix[:shared]) })
	return (y.sums[from+count] - y.sums[from]) / float64(count)
}

type mean struct{ sum, count float64 }

func (m mean) with(x float64) mean { return mean{m.sum + x, m.count + 1} }

func (m mean) value() float64 { return m.sum / max(m.count, 1) }
