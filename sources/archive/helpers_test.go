package archive_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"context"
	"io"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"
	"go.uber.org/goleak"

	"github.com/bulksniff/bulksniff/sources"
	"github.com/bulksniff/bulksniff/sources/archive"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const headerBytes = 1445

type file struct {
	name string
	data []byte
}

func plain(name, data string) file { return file{name, []byte(data)} }

func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// noise returns bytes that do not compress.
func noise(seed byte, n int) []byte {
	data := make([]byte, n)
	must(rand.NewChaCha8([32]byte{seed}).Read(data))
	return data
}

func join(parts ...[]byte) []byte { return bytes.Join(parts, nil) }

func makeTar(files ...file) []byte {
	var b bytes.Buffer
	w := tar.NewWriter(&b)
	for _, f := range files {
		check(w.WriteHeader(&tar.Header{Name: f.name, Size: int64(len(f.data))}))
		must(w.Write(f.data))
	}
	check(w.Close())
	return b.Bytes()
}

func makeZip(method uint16, files ...file) []byte {
	var b bytes.Buffer
	w := zip.NewWriter(&b)
	for _, f := range files {
		must(must(w.CreateHeader(&zip.FileHeader{Name: f.name, Method: method})).Write(f.data))
	}
	check(w.Close())
	return b.Bytes()
}

func compress[W io.WriteCloser](data []byte, newWriter func(io.Writer) W) []byte {
	var b bytes.Buffer
	w := newWriter(&b)
	must(w.Write(data))
	check(w.Close())
	return b.Bytes()
}

func gzipped(data []byte) []byte { return compress(data, gzip.NewWriter) }

func xzipped(data []byte) []byte {
	return compress(data, func(w io.Writer) *xz.Writer { return must(xz.WriterConfig{DictCap: 1 << 16}.NewWriter(w)) })
}

func zstded(data []byte) []byte {
	return compress(data, func(w io.Writer) *zstd.Encoder { return must(zstd.NewWriter(w, zstd.WithEncoderConcurrency(1))) })
}

// A localFile opens as package dir does, with a body that is an io.ReaderAt.
type localFile []byte

func (f localFile) Open(_ context.Context, offset, length int64) (sources.Content, error) {
	return sources.Content{Body: struct {
		*bytes.Reader
		io.Closer
	}{bytes.NewReader(cut(f, offset, length)), http.NoBody}}, nil
}

func cut(data []byte, offset, length int64) []byte {
	data = data[min(offset, int64(len(data))):]
	if length >= 0 {
		data = data[:min(length, int64(len(data)))]
	}
	return data
}

// A store is a remote object that counts what is asked of it.
type store struct {
	data []byte
	// fail, if set, can refuse a request or change its body.
	fail func(request int, body io.Reader) (io.Reader, error)

	mu                       sync.Mutex
	requests, open, mostOpen int
	requested                int64
}

func (s *store) Open(_ context.Context, offset, length int64) (sources.Content, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	data := cut(s.data, offset, length)
	s.requests++
	s.requested += int64(len(data))
	var body io.Reader = bytes.NewReader(data)
	if s.fail != nil {
		var err error
		if body, err = s.fail(s.requests, body); err != nil {
			return sources.Content{}, err
		}
	}
	s.open++
	s.mostOpen = max(s.mostOpen, s.open)
	return sources.Content{Body: storeBody{body, s}, Header: http.Header{"Content-Type": {"text/html"}}}, nil
}

type storeBody struct {
	io.Reader
	store *store
}

func (b storeBody) Close() error {
	b.store.mu.Lock()
	defer b.store.mu.Unlock()
	b.store.open--
	return nil
}

type concurrentStore struct{ *store }

func (concurrentStore) Concurrency() int { return 256 }

func object(name string, size int, body sources.Opener) sources.Object {
	return sources.Object{Key: name, Name: name, URI: name, Stat: sources.Stat{Size: int64(size)}, Body: body}
}

func local(name string, data []byte) sources.Object { return object(name, len(data), localFile(data)) }

// routes are the ways in which an archive can arrive.
var routes = map[string]func(ctx context.Context, data []byte) (*archive.Source, error){
	"file": func(ctx context.Context, data []byte) (*archive.Source, error) {
		return archive.Open(ctx, local("a", data), archive.Options{})
	},
	"remote": func(ctx context.Context, data []byte) (*archive.Source, error) {
		return archive.Open(ctx, object("a", len(data), concurrentStore{&store{data: data}}), archive.Options{})
	},
	"pipe": func(ctx context.Context, data []byte) (*archive.Source, error) {
		return archive.OpenStream(ctx, "-", bytes.NewReader(data), archive.Options{})
	},
}

// A row is what a scan would report.
type row struct {
	path    string // the names of Member, joined by "!"
	data    []byte
	skipped sources.SkipReason
	err     error
}

func (r row) String() string {
	switch {
	case r.err != nil:
		return r.path + ":" + string(sources.CodeOf(r.err))
	case r.skipped != "":
		return r.path + ":" + string(r.skipped)
	}
	return r.path
}

// A walker reads a source as a scan does.
type walker struct {
	ctx      context.Context
	length   int64            // to read of each object
	expander sources.Expander // may be nil
	rows     []row
}

func (w *walker) read(obj sources.Object) row {
	r := row{path: strings.Join(obj.Member, "!"), err: obj.Err}
	if r.err != nil {
		return r
	}
	var content sources.Content
	if content, r.err = obj.Body.Open(w.ctx, 0, w.length); r.err == nil && content.Body != nil {
		defer content.Body.Close()
		r.data, r.err = io.ReadAll(content.Body)
	}
	r.skipped = content.Skipped
	return r
}

func (w *walker) walk(src sources.Source) error {
	defer src.(io.Closer).Close()
	for obj, err := range src.Objects(w.ctx, sources.Range{}) {
		if err != nil {
			return err
		}
		if obj.Container && obj.Member == nil && obj.Err == nil {
			continue
		}
		r := w.read(obj)
		if !obj.Container || r.err != nil {
			w.rows = append(w.rows, r)
		}
		if w.expander != nil && r.err == nil {
			if err := w.expand(obj, r.data); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *walker) expand(obj sources.Object, head []byte) error {
	inner, err := w.expander.Expand(w.ctx, obj, head)
	if inner == nil {
		return err
	}
	return w.walk(inner)
}

func (w *walker) String() string {
	var paths []string
	for _, r := range w.rows {
		paths = append(paths, r.String())
	}
	return strings.Join(paths, " ")
}

// scan reads the start of each member of an archive that is named as the source.
func scan(t testing.TB, obj sources.Object, opts archive.Options) *walker {
	t.Helper()
	src, err := archive.Open(t.Context(), obj, opts)
	if err != nil {
		t.Fatal(err)
	}
	w := &walker{ctx: t.Context(), length: headerBytes}
	if err := w.walk(src); err != nil {
		t.Fatal(err)
	}
	return w
}

// expand reads an object that is met on the way, and the archives in it.
func expand(t testing.TB, obj sources.Object, opts archive.Options) *walker {
	t.Helper()
	w := &walker{ctx: t.Context(), length: headerBytes, expander: archive.NewExpander(opts)}
	if err := w.expand(obj, w.read(obj).data); err != nil {
		t.Fatal(err)
	}
	return w
}

func (w *walker) want(t testing.TB, want string) {
	t.Helper()
	if got := w.String(); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
		for _, r := range w.rows {
			if r.err != nil {
				t.Logf("%s: %v", r.path, r.err)
			}
		}
	}
}
