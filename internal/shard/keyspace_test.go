package shard

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sort"
	"strconv"
	"time"
)

// A keyspace is a bucket of any size whose keys are computed when they are listed.
type keyspace struct {
	runs   []run
	starts []int64 // of each run, and then the total
}

// A run is the keys under one prefix. Its name function rises with i.
type run struct {
	prefix string
	count  int64
	name   func(i, count int64) string
}

func newKeyspace(runs []run) *keyspace {
	runs = slices.DeleteFunc(runs, func(r run) bool { return r.count == 0 })
	slices.SortFunc(runs, func(a, b run) int { return cmp.Compare(a.prefix, b.prefix) })
	k := &keyspace{runs: runs, starts: []int64{0}}
	for i, r := range runs {
		k.starts = append(k.starts, k.starts[i]+r.count)
	}
	return k
}

func (k *keyspace) total() int64 { return k.starts[len(k.runs)] }

func (k *keyspace) key(i int64) string {
	r := sort.Search(len(k.runs), func(r int) bool { return k.starts[r+1] > i })
	return k.runs[r].prefix + k.runs[r].name(i-k.starts[r], k.runs[r].count)
}

// rank counts the keys up to and including key.
func (k *keyspace) rank(key string) int64 {
	return int64(sort.Search(int(k.total()), func(i int) bool { return k.key(int64(i)) > key }))
}

func (k *keyspace) pages(size int64) PageFunc {
	return func(_ context.Context, after string) ([]string, bool, error) {
		start := k.rank(after)
		keys := make([]string, min(size, k.total()-start))
		for i := range keys {
			keys[i] = k.key(start + int64(i))
		}
		return keys, start+size < k.total(), nil
	}
}

// spread gives names that are as evenly random as hashes, in an alphabet.
func spread(alphabet string, length int) func(i, count int64) string {
	letters := []rune(alphabet)
	return func(i, count int64) string {
		jitter := float64(uint64(i+count)*0x9E3779B97F4A7C15>>40) / (1 << 24)
		x, name := (float64(i)+0.9*jitter)/float64(count), make([]rune, length)
		for j := range name {
			digit, rest := math.Modf(x * float64(len(letters)))
			name[j], x = letters[int(digit)], rest
		}
		return string(name)
	}
}

var (
	hashes = spread("0123456789abcdef", 12)
	base62 = spread("0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz", 8)
	kana   = spread("あいうえおかきくけこさしすせそ字漢", 11)
)

func serial(i, _ int64) string { return "IMG_" + strconv.FormatInt(1e12+i, 10)[1:] + ".jpg" }

// zipf shares total among n folders in random order, the k-th largest getting 1/k^exponent.
func zipf(total int64, n int, exponent float64, folder func(int) string, name func(i, count int64) string) []run {
	sum := 0.0
	for k := range n {
		sum += math.Pow(float64(k+1), -exponent)
	}
	var runs []run
	for i, k := range rand.New(rand.NewPCG(3, uint64(n))).Perm(n) {
		runs = append(runs, run{folder(i), int64(float64(total) * math.Pow(float64(k+1), -exponent) / sum), name})
	}
	return runs
}

// daily shares total among five years of days, each year with growth times as much as the last.
func daily(total int64, growth float64, name func(i, count int64) string) []run {
	const days = 5 * 365
	sum := 0.0
	for d := range days {
		sum += math.Pow(growth, float64(d)/365)
	}
	var runs []run
	for d := range days {
		folder := time.Date(2021, 1, 1+d, 0, 0, 0, 0, time.UTC).Format("logs/year=2006/month=01/day=02/")
		runs = append(runs, run{folder, int64(float64(total) * math.Pow(growth, float64(d)/365) / sum), name})
	}
	return runs
}

func layouts(total int64) map[string][]run {
	tenant := func(i int) string { return fmt.Sprintf("tenants/%d/uploads/", i) }
	word := func(i int) string {
		return strconv.FormatUint(uint64(i+1)*0x9E3779B97F4A7C15>>(20+i%25), 36) + "-" + strconv.Itoa(i) + "/"
	}
	return map[string][]run{
		"hashes":              {{"", total, hashes}},
		"base 62":             {{"u/", total, base62}},
		"kana":                {{"写真/", total, kana}},
		"serial numbers":      {{"camera/roll/", total, serial}},
		"one deep hot folder": append(zipf(total/20, 200, 0, word, hashes), run{"m/a/very/deep/folder/of/things/", total / 20 * 19, hashes}),
		"mixed names":         {{"a/", total / 100, base62}, {"b/", total / 2, serial}, {"c/", total / 10, kana}, {"d/", total / 3, hashes}, {"e", 1, serial}},
		"growing days":        daily(total, 3, hashes),
		"growing serial days": daily(total, 3, serial),
		"Zipf tenants":        zipf(total, 1000, 1, tenant, hashes),
		"Zipf named tenants":  zipf(total, 300, 1.2, word, base62),
		"Zipf serial tenants": zipf(total, 1000, 1, tenant, serial),
		"many Zipf tenants":   zipf(total, 20_000, 1, numberedFolder, hashes),
	}
}

func numberedFolder(i int) string { return fmt.Sprint("tenants/", i, "/") }
