package coding

import (
	"bytes"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"
	"testing/iotest"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"
)

func encode(t testing.TB, data []byte, names ...string) []byte {
	t.Helper()
	for _, name := range names {
		var out bytes.Buffer
		var w io.WriteCloser
		switch name {
		case "gzip":
			w = gzip.NewWriter(&out)
		case "deflate":
			w = zlib.NewWriter(&out)
		case "raw":
			w, _ = flate.NewWriter(&out, flate.DefaultCompression)
		case "br":
			w = brotli.NewWriterLevel(&out, 2)
		case "zstd":
			w, _ = zstd.NewWriter(&out, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1))
		}
		_, err := w.Write(data)
		if err = errors.Join(err, w.Close()); err != nil {
			t.Fatal(err)
		}
		data = out.Bytes()
	}
	return data
}

// page returns text that compresses to about half its size.
func page(size int) []byte {
	random := rand.New(rand.NewPCG(1, 2))
	text := []byte("<!DOCTYPE html>")
	for len(text) < size {
		text = fmt.Appendf(text, "<p>%x</p>\n", random.Uint64())
	}
	return text[:size]
}

var stacks = map[string][]string{
	"gzip": {"gzip"}, "deflate": {"deflate"}, "Deflate": {"raw"}, "br": {"br"}, "zstd": {"zstd"},
	"gzip, br": {"gzip", "br"}, "zstd,x-gzip": {"zstd", "gzip"}, "aws-chunked,gzip": {"gzip"},
}

func TestParse(t *testing.T) {
	got := Parse(" GZIP ,,br", "", "identity,\tzstd", "deflate;q=1")
	if want := []Coding{Gzip, Brotli, Unknown, Zstd, Unknown}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestDecodeWhole(t *testing.T) {
	text := page(700)
	for header, names := range stacks {
		body := Body{Stored: encode(t, text, names...), Whole: true}
		if p := body.Decode(Parse(header)); p.Status != Complete || !bytes.Equal(p.Bytes, text) {
			t.Errorf("%s: status %d and %d bytes", header, p.Status, len(p.Bytes))
		}
	}
}

// Wherever a sound stream is cut, it yields a prefix of its text and is not taken for a broken one. The decoders are
// reused from cut to cut, so this also shows that they keep nothing of the last stream.
func TestDecodeCutOff(t *testing.T) {
	text := page(300 << 10)
	for header, names := range stacks {
		stored := encode(t, text, names...)
		for cut := 0; cut < len(stored); cut += 1 + cut/3 {
			body := Body{Stored: stored[:cut]}
			p := body.Decode(Parse(header))
			if p.Status != Filled && p.Status != NeedsMore || !bytes.HasPrefix(text, p.Bytes) {
				t.Fatalf("%s cut at %d: status %d, bytes %.20q", header, cut, p.Status, p.Bytes)
			}
			if (p.Status == Filled) != (len(p.Bytes) == DefaultLimit) {
				t.Fatalf("%s cut at %d: status %d with %d bytes", header, cut, p.Status, len(p.Bytes))
			}
		}
		body := Body{Stored: stored[:min(len(stored), MaxInput)]}
		if p := body.Decode(Parse(header)); p.Status != Filled {
			t.Errorf("%s: MaxInput bytes gave status %d", header, p.Status)
		}
	}
}

func TestDecodeFaults(t *testing.T) {
	text := page(700)
	zipped := encode(t, text, "gzip")
	longName := slices.Concat(zipped[:3], []byte{hasName}, zipped[4:10], bytes.Repeat([]byte("a"), 600), []byte{0}, zipped[10:])
	for _, c := range []struct {
		name, header string
		stored       []byte
		want         Status
	}{
		{"plain as gzip", "gzip", text, NotEncoded},
		{"plain as deflate", "deflate", text, NotEncoded},
		{"plain as br", "br", text, NotEncoded},
		{"plain as zstd", "zstd", text, NotEncoded},
		{"two bytes as zstd", "zstd", []byte("{}"), NotEncoded},
		{"gzip as br", "br", zipped, NotEncoded},
		{"one layer of two", "gzip, gzip", zipped, NotEncoded},
		{"empty", "gzip", nil, Complete},
		{"ends too soon", "gzip", zipped[:100], Corrupt},
		{"junk after the signature", "gzip", slices.Concat(zipped[:10], bytes.Repeat([]byte{0xff}, 50)), Corrupt},
		{"a name that package gzip refuses", "gzip", longName, Complete},
		{"junk after the end", "gzip", slices.Concat(zipped, text), Complete},
		{"a window of 1 GiB", "zstd", []byte(zstdMagic + "\x00\xa0\x09\x00\x00a"), Corrupt},
		{"too deep", "gzip,gzip,gzip,gzip,gzip", zipped, Unsupported},
	} {
		body := Body{Stored: c.stored, Whole: true}
		if p := body.Decode(Parse(c.header)); p.Status != c.want {
			t.Errorf("%s: status %d, want %d", c.name, p.Status, c.want)
		}
	}
}

// The zstd command writes a file's size into the frame, and that may be larger than the window.
func TestZstdSizeIsNotTheWindow(t *testing.T) {
	w, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithSingleSegment(false))
	body := Body{Stored: w.EncodeAll(make([]byte, zstdWindow+1), nil), Whole: true}
	if p := body.Decode(Parse("zstd")); p.Status != Filled {
		t.Errorf("status %d", p.Status)
	}
}

func TestBombsAreBounded(t *testing.T) {
	emptyBlocks := slices.Concat([]byte(gzipMagic), make([]byte, 7), bytes.Repeat([]byte("\x00\x00\x00\xff\xff"), 1<<20))
	body := Body{Stored: encode(t, emptyBlocks, "gzip"), Whole: true}
	if p := body.Decode(Parse("gzip, gzip")); p.Status != Unsupported {
		t.Errorf("endless empty blocks: status %d", p.Status)
	}

	for _, name := range []string{"gzip", "br", "zstd"} {
		stored := encode(t, make([]byte, 32<<20), name)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		body := Body{Stored: stored, Whole: true}
		p := body.Decode(Parse(name))
		runtime.ReadMemStats(&after)
		if used := after.TotalAlloc - before.TotalAlloc; p.Status != Filled || len(p.Bytes) != DefaultLimit || used > 20<<20 {
			t.Errorf("%s: status %d, %d bytes out, %d allocated", name, p.Status, len(p.Bytes), used)
		}
		if got, err := readAll(stored, name, 1<<20); len(got) != 1<<20 || !errors.Is(err, ErrLimit) {
			t.Errorf("%s streamed: %d bytes and %v", name, len(got), err)
		}
	}
}

func readAll(stored []byte, header string, limit int64) ([]byte, error) {
	r := NewReader(iotest.HalfReader(bytes.NewReader(stored)), Parse(header), limit)
	defer r.Close()
	return io.ReadAll(r)
}

func TestReader(t *testing.T) {
	text := page(200 << 10)
	for header, names := range stacks {
		stored := encode(t, text, names...)
		if got, err := readAll(stored, header, int64(len(text))); err != nil || !bytes.Equal(got, text) {
			t.Errorf("%s: %d bytes and %v", header, len(got), err)
		}
		for fault, broken := range map[string][]byte{
			"its last byte missing": stored[:len(stored)-1],
			"data after its end":    slices.Concat(stored, []byte("<script>")),
		} {
			if _, err := readAll(broken, header, 1<<20); err == nil {
				t.Errorf("%s with %s read cleanly", header, fault)
			}
		}
	}
	for _, name := range []string{"gzip", "deflate"} {
		stored := encode(t, text, name)
		stored[len(stored)-1] ^= 1
		if _, err := readAll(stored, name, 1<<20); !errors.Is(err, errIrregular) {
			t.Errorf("%s with a wrong trailer: %v", name, err)
		}
	}
}

func TestDetect(t *testing.T) {
	text := page(5000)
	for name, want := range map[string]Coding{"gzip": Gzip, "deflate": Deflate, "zstd": Zstd, "br": Unknown, "raw": Unknown} {
		if got := Detect(encode(t, text, name)[:DefaultLimit]); got != want {
			t.Errorf("%s: got %v", name, got)
		}
	}
	for _, plain := range []string{"", "x", "x^2 + y^2 = z^2 is the equation of a cone", "x = 1\n", string(text)} {
		if got := Detect([]byte(plain)); got != Unknown {
			t.Errorf("%.20q: got %v", plain, got)
		}
	}
}

func FuzzDecode(f *testing.F) {
	for header, names := range stacks {
		f.Add(header, encode(f, page(100), names...), true)
	}
	f.Fuzz(func(t *testing.T, header string, stored []byte, whole bool) {
		Detect(stored)
		body := Body{Stored: stored, Whole: whole}
		p := body.Decode(Parse(header))
		if len(p.Bytes) > max(DefaultLimit, len(stored)) || whole && p.Status == NeedsMore {
			t.Errorf("status %d with %d bytes", p.Status, len(p.Bytes))
		}
		if all, err := readAll(stored, header, 1<<20); err == nil && !bytes.HasPrefix(all, p.Bytes) {
			t.Errorf("the prefix is %q, and the body %q", p.Bytes, all)
		}
	})
}

func BenchmarkDecode(b *testing.B) {
	for _, name := range []string{"gzip", "br", "zstd"} {
		stored, list := encode(b, page(2000), name), Parse(name)
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				body := Body{Stored: stored, Whole: true}
				body.Decode(list)
			}
		})
	}
}
