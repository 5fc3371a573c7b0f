package scanner

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"iter"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"go.uber.org/goleak"

	"github.com/bulksniff/bulksniff/sources"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	pngBytes  = "\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR\x00\x00\x00\x01\x00\x00\x00\x01\x08\x06\x00\x00\x00"
	pageBytes = "<!DOCTYPE html><script>alert(1)</script>"
)

// Three kinds of object: clean, mislabeled (low) and dangerous (high).
var (
	picture = stored{contentType: "image/png", body: pngBytes}
	generic = stored{contentType: "binary/octet-stream", body: pngBytes}
	page    = stored{contentType: "text/html", body: pageBytes}
)

type stored struct {
	contentType, body string
	version           int // changes the modification time alone
	skipped           sources.SkipReason
	err               error
}

// A bucket is a source in memory.
type bucket struct {
	objects map[string]stored
	// onRead and onList run before each read and each listed key, and fail it with their error.
	onRead, onList func(ctx context.Context, key string) error
	reads, listed  atomic.Int64
}

// mixedBucket has n objects, of which a third each are clean, mislabeled and dangerous.
func mixedBucket(n int) *bucket {
	b := &bucket{objects: map[string]stored{}}
	for i := range n {
		b.objects[keyOf(i)] = []stored{picture, generic, page}[i%3]
	}
	return b
}

func keyOf(i int) string { return fmt.Sprintf("k%06d", i) }

func (b *bucket) keys(r sources.Range) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(b.objects)), func(key string) bool { return !r.Contains(key) })
}

func (b *bucket) Objects(ctx context.Context, r sources.Range) iter.Seq2[sources.Object, error] {
	return func(yield func(sources.Object, error) bool) {
		for _, key := range b.keys(r) {
			if b.onList != nil {
				if err := b.onList(ctx, key); err != nil {
					yield(sources.Object{}, err)
					return
				}
			}
			if !yield(b.object(key), nil) {
				return
			}
		}
	}
}

func (b *bucket) object(key string) sources.Object {
	b.listed.Add(1)
	s := b.objects[key]
	stat := sources.Stat{Size: int64(len(s.body)), Modified: time.Unix(1e9+int64(s.version), 0).UTC(), ETag: digest(s.body)}
	open := func(ctx context.Context, offset, length int64) (sources.Content, error) {
		b.reads.Add(1)
		if b.onRead != nil {
			if err := b.onRead(ctx, key); err != nil {
				return sources.Content{}, err
			}
		}
		content := sources.Content{Header: http.Header{"Content-Type": {s.contentType}}, Skipped: s.skipped}
		if length < 0 {
			length = stat.Size
		}
		if s.skipped == "" {
			content.Body = io.NopCloser(io.NewSectionReader(strings.NewReader(s.body), offset, length))
		}
		return content, s.err
	}
	return sources.Object{Key: key, Name: key, URI: "mem://" + key, Stat: stat, Body: sources.OpenerFunc(open)}
}

// A splitBucket lists in small batches, in an order that changes from one listing to the next.
type splitBucket struct {
	*bucket
	rng *rand.Rand
	// disorderAfter, if above 0, is the number of batches after which the store turns out to have no order.
	disorderAfter int
}

func (b *splitBucket) Batches(_ context.Context, r sources.Range, done []sources.Range) iter.Seq2[sources.Batch, error] {
	return func(yield func(sources.Batch, error) bool) {
		var batches []sources.Batch
		for _, gap := range gaps(r, done) {
			for keys := range slices.Chunk(b.keys(gap), 3) {
				batches = append(batches, b.batch(keys, sources.Range{After: gap.After, Through: keys[len(keys)-1]}))
				gap.After = keys[len(keys)-1]
			}
			batches = append(batches, sources.Batch{Covers: gap})
		}
		b.rng.Shuffle(len(batches), func(i, j int) { batches[i], batches[j] = batches[j], batches[i] })

		rest := b.keys(r)
		for i, batch := range batches {
			if i == b.disorderAfter && i > 0 {
				slices.Reverse(rest)
				for keys := range slices.Chunk(rest, 3) {
					if !yield(sources.Batch{Objects: b.batch(keys, r).Objects, Unordered: true}, nil) {
						return
					}
				}
				return
			}
			rest = slices.DeleteFunc(rest, batch.Covers.Contains)
			if !yield(batch, nil) {
				return
			}
		}
	}
}

func (b *splitBucket) batch(keys []string, covers sources.Range) sources.Batch {
	batch := sources.Batch{Covers: covers}
	for _, key := range keys {
		batch.Objects = append(batch.Objects, b.object(key))
	}
	return batch
}

func gaps(r sources.Range, done []sources.Range) (gaps []sources.Range) {
	for _, d := range done {
		if d.After > r.After {
			gaps = append(gaps, sources.Range{After: r.After, Through: d.After})
		}
		if r.After = d.Through; d.Through == r.Through {
			return gaps
		}
	}
	return append(gaps, r)
}

// A bundler expands the objects whose body is "bundle N", into N members, and those of "bundle N nested" twice.
type bundler struct{}

func (bundler) Expand(_ context.Context, obj sources.Object, head []byte) (sources.Source, error) {
	var n int
	if _, err := fmt.Sscanf(string(head), "bundle %d", &n); err != nil {
		return nil, nil
	}
	inside := mixedBucket(n)
	if bytes.HasSuffix(head, []byte("nested")) {
		inside.objects["inner"] = bundle("2")
	}
	if bytes.HasSuffix(head, []byte("cut")) {
		inside.objects["z"] = picture
		inside.onList = failAt("z", &sources.Error{Code: sources.CodeCorruptArchive, Err: io.ErrUnexpectedEOF})
	}
	return members{inside, obj}, nil
}

func bundle(spec string) stored { return stored{contentType: "text/plain", body: "bundle " + spec} }

type members struct {
	inside  *bucket
	archive sources.Object
}

func (m members) Objects(ctx context.Context, r sources.Range) iter.Seq2[sources.Object, error] {
	return func(yield func(sources.Object, error) bool) {
		for obj, err := range m.inside.Objects(ctx, r) {
			obj.URI, obj.Member = m.archive.URI, append(slices.Clone(m.archive.Member), obj.Name)
			if !yield(obj, err) {
				return
			}
		}
	}
}

func failAt(at string, err error) func(context.Context, string) error {
	return func(_ context.Context, key string) error {
		if key == at {
			return err
		}
		return nil
	}
}

type rows []Result

func (r *rows) Write(result Result) error {
	*r = append(*r, result)
	return nil
}

func (r rows) names() []string {
	var names []string
	for _, result := range r {
		names = append(names, strings.Join(append([]string{strings.TrimPrefix(result.URI, "mem://")}, result.Member...), "!"))
	}
	return names
}

// sortedJSON is what two scans must agree on, whatever the order of their listings.
func (r rows) sortedJSON(t *testing.T) []string {
	t.Helper()
	var lines []string
	for _, result := range r {
		line, err := result.MarshalJSON()
		if err != nil {
			t.Fatal(err)
		}
		lines = append(lines, string(line))
	}
	slices.Sort(lines)
	return lines
}

func newScanner(t testing.TB, options Options) *Scanner {
	t.Helper()
	s, err := New(options)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func input(source sources.Source) Input { return Input{Name: "mem://", Source: source} }

func mustScan(t *testing.T, options Options, source sources.Source) (rows, Summary) {
	t.Helper()
	var got rows
	summary, err := newScanner(t, options).Scan(t.Context(), &got, input(source))
	if err != nil || !summary.Complete {
		t.Fatalf("complete = %v, error = %v", summary.Complete, err)
	}
	return got, summary
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}
