// Package keyspace does arithmetic on keys, so that a range can be cut where keys are likely to be.
package keyspace

import (
	"math/big"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// MaxKey is the most bytes that a key, or a listing's starting point, may have.
const MaxKey = 1024

// A Ruler reads keys as numbers. Each position has the digits that its samples suggest, so that halfway between
// img-0000 and img-9999 is img-4999, and not some key that nobody would use.
type Ruler struct {
	alphabets [][]rune // sorted, one for each position
}

// NewRuler learns from keys that exist. Include the bounds that will be measured.
func NewRuler(samples ...string) Ruler {
	var seen [][]rune
	for _, key := range samples {
		for i, c := range []rune(key) {
			if i == len(seen) {
				seen = append(seen, nil)
			}
			if at, found := slices.BinarySearch(seen[i], c); !found {
				seen[i] = slices.Insert(seen[i], at, c)
			}
		}
	}
	for i := range seen {
		seen[i] = widen(seen[i])
	}
	return Ruler{seen}
}

// widen adds the characters that usually come with those seen.
func widen(seen []rune) []rune {
	all := slices.Clone(seen)
	has := func(lo, hi rune) bool {
		return slices.ContainsFunc(seen, func(c rune) bool { return lo <= c && c <= hi })
	}
	add := func(lo, hi rune) {
		for c := lo; c <= hi; c++ {
			if utf8.ValidRune(c) {
				all = append(all, c)
			}
		}
	}
	if has('0', '9') {
		add('0', '9')
	}
	for _, a := range "Aa" {
		if has(a+6, a+25) {
			add(a, a+25)
		} else if has(a, a+5) { // likely hexadecimal
			add(a, a+5)
		}
	}
	if last := seen[len(seen)-1]; last >= utf8.RuneSelf {
		add(last, last+16)
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// Number returns the place of key on the ruler.
func (r Ruler) Number(key string) *big.Int {
	n, scratch, runes := new(big.Int), new(big.Int), []rune(key)
	for i, alphabet := range r.alphabets {
		digit := 0
		if i < len(runes) {
			digit, _ = slices.BinarySearch(alphabet, runes[i])
		}
		n.Mul(n, scratch.SetInt64(int64(len(alphabet))))
		n.Add(n, scratch.SetInt64(int64(min(digit, len(alphabet)-1))))
	}
	return n
}

// End returns the last place on the ruler.
func (r Ruler) End() *big.Int {
	n := big.NewInt(1)
	for _, alphabet := range r.alphabets {
		n.Mul(n, big.NewInt(int64(len(alphabet))))
	}
	return n.Sub(n, big.NewInt(1))
}

// Key returns a short key near the place n, strictly between lo and hi, that a store will take as a starting point.
// An empty hi is an open bound. It reports false if it finds none.
func (r Ruler) Key(n *big.Int, lo, hi string) (string, bool) {
	runes := make([]rune, len(r.alphabets))
	rest, digit := new(big.Int).Set(n), new(big.Int)
	for i, alphabet := range slices.Backward(r.alphabets) {
		rest.DivMod(rest, big.NewInt(int64(len(alphabet))), digit)
		runes[i] = alphabet[digit.Int64()]
	}
	const precision = 16 // bytes kept after the first that differs from lo
	key := string(runes)
	key = Clip(key, CommonPrefix(key, lo)+precision)
	if i := strings.IndexFunc(key, unsafeInXML); i >= 0 {
		key = key[:i]
	}
	return key, key > lo && (hi == "" || key < hi)
}

// Stores echo the starting point in their answer, and not all of them encode it.
func unsafeInXML(c rune) bool { return unicode.IsControl(c) || c == 0xFFFE || c == 0xFFFF }

// Midpoint returns a key about halfway between lo and hi, given some keys that exist. An empty hi is an open bound.
// It reports false if it finds none.
func Midpoint(lo, hi string, samples ...string) (string, bool) {
	r := NewRuler(append([]string{lo, hi}, samples...)...)
	n := r.End()
	if hi != "" {
		n = r.Number(hi)
	}
	return r.Key(n.Rsh(n.Add(n, r.Number(lo)), 1), lo, hi)
}
