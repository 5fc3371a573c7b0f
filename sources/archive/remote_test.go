package archive_test

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/bulksniff/bulksniff/sources"
	"github.com/bulksniff/bulksniff/sources/archive"
)

func filesOfSize(n, size int) []file {
	files, data := make([]file, n), noise(1, size+n)
	for i := range files {
		files[i] = file{fmt.Sprintf("%04d.bin", i), data[i : i+size]}
	}
	return files
}

func (w *walker) wantStartsOf(t *testing.T, files []file) {
	t.Helper()
	if len(w.rows) != len(files) {
		t.Fatalf("got %d rows, want %d", len(w.rows), len(files))
	}
	for i, r := range w.rows {
		if r.err != nil || r.path != files[i].name || !bytes.Equal(r.data, cut(files[i].data, 0, headerBytes)) {
			t.Fatalf("%s is wrong: %v", files[i].name, r.err)
		}
	}
}

func TestRemoteCost(t *testing.T) {
	large, small := filesOfSize(12, 1_000_000), filesOfSize(2000, 2000)
	for name, tc := range map[string]struct {
		files                 []file
		format                string
		maxRequests, maxShare int64 // the share is in percent
	}{
		"zip of large members": {large, "stored zip", 14, 1},
		"tar of large members": {large, "tar", 14, 2},
		"zip of small members": {small, "stored zip", 8, 101},
		"tar of small members": {small, "tar", 10, 101},
		"compressed tar":       {small, "tar.gz", 2, 200},
	} {
		s := &store{data: formats[tc.format](tc.files...)}
		scan(t, object("a", len(s.data), concurrentStore{s}), archive.Options{}).wantStartsOf(t, tc.files)
		if int64(s.requests) > tc.maxRequests || s.requested*100 > tc.maxShare*int64(len(s.data)) || s.open != 0 {
			t.Errorf("%s: %d requests for %d of %d bytes, %d left open", name, s.requests, s.requested, len(s.data), s.open)
		}
	}
}

func TestRemoteCostOnTheWay(t *testing.T) {
	files := filesOfSize(20, 2000)
	for format, pack := range formats {
		s := &store{data: pack(files...)}
		expand(t, object("a", len(s.data), concurrentStore{s}), archive.Options{}).wantStartsOf(t, files)
		if s.requests > 3 {
			t.Errorf("%s: %d requests", format, s.requests)
		}
	}
}

// A slowStore takes 20 ms to answer.
type slowStore struct{ concurrentStore }

func (s slowStore) Open(ctx context.Context, offset, length int64) (sources.Content, error) {
	time.Sleep(20 * time.Millisecond)
	return s.concurrentStore.Open(ctx, offset, length)
}

// The clock is synctest's, so this counts round trips.
func TestOneWorkerOverlapsItsRequests(t *testing.T) {
	files := filesOfSize(100, 70_000)
	s := &store{data: makeZip(zip.Store, files...)}
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		w := &walker{ctx: t.Context(), length: headerBytes}
		src := must(archive.NewExpander(archive.Options{}).Expand(t.Context(), object("a", len(s.data), slowStore{concurrentStore{s}}), s.data[:headerBytes]))
		for obj, err := range src.Objects(t.Context(), sources.Range{}) {
			check(err)
			w.rows = append(w.rows, w.read(obj))
		}
		w.wantStartsOf(t, files)
		if trips := time.Since(start) / (20 * time.Millisecond); trips > 15 || s.requests > 103 {
			t.Errorf("%d round trips, %d requests", trips, s.requests)
		}
	})
}

func TestListingAZipReadsNoMember(t *testing.T) {
	s := &store{data: makeZip(zip.Store, filesOfSize(20, 100_000)...)}
	for _, err := range must(archive.Open(t.Context(), object("a", len(s.data), s), archive.Options{})).Objects(t.Context(), sources.Range{}) {
		check(err)
	}
	if s.requests != 2 {
		t.Errorf("got %d requests, want one for each end", s.requests)
	}
}

func TestCallsOverlapOnlyIfAllowed(t *testing.T) {
	s := &store{data: makeZip(zip.Store, filesOfSize(40, 100_000)...)}
	var wg sync.WaitGroup
	for obj := range must(archive.Open(t.Context(), object("a", len(s.data), s), archive.Options{})).Objects(t.Context(), sources.Range{}) {
		wg.Go(func() { check((&walker{ctx: t.Context(), length: -1}).read(obj).err) })
	}
	wg.Wait()
	if s.mostOpen != 1 {
		t.Errorf("%d reads were open at once", s.mostOpen)
	}
	if got := must(archive.Open(t.Context(), object("a", len(s.data), concurrentStore{s}), archive.Options{})).Concurrency(); got < 64 {
		t.Errorf("the concurrency is %d where calls may overlap", got)
	}
}

// errReset wraps io.EOF, as the error of a closed connection often does.
var errReset = fmt.Errorf("connection closed: %w", io.EOF)

func breakAfter(body io.Reader, n int64) io.Reader {
	return io.MultiReader(io.LimitReader(body, n), iotest.ErrReader(errReset))
}

func TestBrokenBodiesAreResumed(t *testing.T) {
	files := filesOfSize(20, 10_000)
	for format, pack := range formats {
		s := &store{data: pack(files...), fail: func(request int, body io.Reader) (io.Reader, error) {
			return breakAfter(body, int64(request%3*1111)), nil
		}}
		t.Run(format, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) { scan(t, object("a", len(s.data), s), archive.Options{}).wantStartsOf(t, files) })
		})
	}
}

// From some request on, every one fails. That must come out as what it is.
func TestAFailedReadIsNoCorruption(t *testing.T) {
	files := filesOfSize(3, 70_000)
	failures := []error{
		errReset, io.ErrUnexpectedEOF,
		&sources.Error{Code: sources.CodeChanged, Err: errors.New("replaced")},
		&sources.Error{Code: sources.CodeAccessDenied, Err: errors.New("expired"), Fatal: true},
	}
	for format, pack := range formats {
		data := pack(files...)
		for good := range 6 {
			for _, failure := range failures {
				s := &store{data: data, fail: func(request int, body io.Reader) (io.Reader, error) {
					if request > good {
						return nil, failure
					}
					return breakAfter(body, 40_000), nil
				}}
				w := &walker{ctx: t.Context(), length: headerBytes}
				src, err := archive.Open(t.Context(), object("a", len(data), s), archive.Options{})
				if err == nil {
					err = w.walk(src)
				}
				failed := false
				for _, r := range append(w.rows, row{err: err}) {
					if failed = failed || r.err != nil; r.err != nil &&
						(!errors.Is(r.err, failure) || sources.CodeOf(r.err) != sources.CodeOf(failure) || sources.IsFatal(r.err) != sources.IsFatal(failure)) {
						t.Errorf("%s after %d requests: got %v for %v", format, good, r.err, failure)
					}
				}
				if !failed {
					w.wantStartsOf(t, files)
				}
			}
		}
	}
}

func TestABodyThatAlwaysBreaksIsGivenUp(t *testing.T) {
	s := &store{data: makeTar(fileA), fail: func(_ int, body io.Reader) (io.Reader, error) { return breakAfter(body, 0), nil }}
	synctest.Test(t, func(t *testing.T) {
		if _, err := archive.Open(t.Context(), object("a", len(s.data), s), archive.Options{}); !errors.Is(err, errReset) {
			t.Errorf("got %v", err)
		}
	})
}

// TestMain shows that no goroutine stays behind.
func TestCancellationClosesEverything(t *testing.T) {
	for format, pack := range formats {
		ctx, cancel := context.WithCancel(t.Context())
		s := &store{data: pack(filesOfSize(5, 20_000)...)}
		var last error
		for obj, err := range must(archive.Open(ctx, object("a", len(s.data), s), archive.Options{})).Objects(ctx, sources.Range{}) {
			if last = err; obj.Name == "0001.bin" {
				cancel()
			}
		}
		cancel()
		if !errors.Is(last, context.Canceled) || s.open != 0 {
			t.Errorf("%s: got %v, with %d bodies open", format, last, s.open)
		}
	}
}

func TestAStalledPipeIsGivenUp(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	r, w := io.Pipe()
	defer w.Close()
	go func() {
		must(w.Write(makeTar(filesOfSize(5, 20_000)...)[:50_000]))
		cancel()
	}()
	src, err := archive.OpenStream(ctx, "-", r, archive.Options{})
	if err == nil {
		err = (&walker{ctx: ctx, length: headerBytes}).walk(src)
	}
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestPin(t *testing.T) {
	pin := func(obj sources.Object) string { return must(archive.Open(t.Context(), obj, archive.Options{})).Pin() }
	a, replaced := local("a", makeTar(fileA)), local("a", makeTar(fileA))
	replaced.ETag = "2"
	if pin(a) == "" || pin(a) == pin(replaced) || pin(a) == pin(local("a", makeTar(fileC))) {
		t.Errorf("%q does not tell archives apart", pin(a))
	}
	if got := must(routes["pipe"](t.Context(), makeTar(fileA))).Pin(); got != "" {
		t.Errorf("a pipe has the pin %q", got)
	}
}

func TestAReplacedZipIsGivenUp(t *testing.T) {
	remote := &store{data: makeZip(zip.Store, filesOfSize(50, 100_000)...)}
	src := must(archive.Open(t.Context(), object("a.zip", len(remote.data), remote), archive.Options{}))
	remote.fail = func(int, io.Reader) (io.Reader, error) {
		return nil, &sources.Error{Code: sources.CodeChanged, Err: errors.New("replaced")}
	}
	w := &walker{ctx: t.Context(), length: headerBytes}
	if err := w.walk(src); sources.CodeOf(err) != sources.CodeChanged || len(w.rows) > 2 {
		t.Errorf("got %s, and then %v", w, err)
	}
}
