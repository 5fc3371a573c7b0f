package archive_test

import (
	"archive/zip"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/bulksniff/bulksniff/sources"
	"github.com/bulksniff/bulksniff/sources/archive"
)

func TestEveryFormatInsideEveryOther(t *testing.T) {
	for innerFormat, packInner := range formats {
		inner := packInner(file{"large", noise(1, 3000)}, fileB)
		for outerFormat, packOuter := range formats {
			t.Run(innerFormat+" in "+outerFormat, func(t *testing.T) {
				s := &store{data: packOuter(fileA, file{"inner", inner}, fileC)}
				w := expand(t, object("outer", len(s.data), s), archive.Options{})
				w.want(t, "a.txt inner inner!large inner!b.html c.txt")
				if string(w.rows[3].data) != string(fileB.data) || s.mostOpen != 1 {
					t.Errorf("got %q, with %d reads open at once", w.rows[3].data, s.mostOpen)
				}
			})
		}
	}
}

func TestWhatIsExpanded(t *testing.T) {
	types, manifest := plain("[Content_Types].xml", ""), plain("META-INF/MANIFEST.MF", "")
	large, pages := file{"large", noise(1, 3000)}, makeZip(zip.Deflate, fileB)
	for name, tc := range map[string]struct {
		data []byte
		want string
	}{
		"a.docx":         {makeZip(zip.Deflate, types, fileB), ""},
		"no extension":   {makeZip(zip.Deflate, types, fileB), ""},
		"late.xlsx":      {makeZip(zip.Deflate, large, types), ""},
		"a.epub":         {makeZip(zip.Store, plain("mimetype", "application/epub+zip"), fileB), ""},
		"a.jar":          {makeZip(zip.Deflate, plain("META-INF/", ""), manifest), ""},
		"bare.jar":       {makeZip(zip.Deflate, plain("A.class", "")), ""},
		"marked.zip":     {makeZip(zip.Deflate, manifest, fileB), "META-INF/MANIFEST.MF b.html"},
		"renamed.docx":   {pages, "b.html"},
		"renamed.jpg":    {pages, "b.html"},
		"installer.sh":   {join([]byte("#!/bin/sh\n"), large.data, pages), "b.html"},
		"script.sh":      {[]byte("#!/bin/sh\n"), ""},
		"prefixed.zip":   {join(large.data, pages), "b.html"},
		"cut.zip":        {pages[:len(pages)-30], "b.html :corrupt-archive"},
		"broken.tgz":     {gzipped(makeTar(fileB))[:20], ":corrupt-archive"},
		"text.tgz":       {gzipped(large.data), ""},
		"late start.tar": {join(make([]byte, 1024), makeTar(fileB)), "b.html"},
	} {
		t.Run(name, func(t *testing.T) { expand(t, local(name, tc.data), archive.Options{}).want(t, tc.want) })
	}
	scan(t, local("a.docx", makeZip(zip.Deflate, types)), archive.Options{}).want(t, "[Content_Types].xml")
}

func TestOtherObjectsCostNoRead(t *testing.T) {
	for name, data := range map[string][]byte{
		"a.jpg": noise(1, 50_000), "a.log.gz": gzipped(noise(1, 50_000)), "a.sh": []byte("#!/bin/sh\n"),
		"a.docx": makeZip(zip.Deflate, plain("[Content_Types].xml", ""), file{"x", noise(1, 50_000)}),
	} {
		s := &store{data: data}
		src, err := archive.NewExpander(archive.Options{}).Expand(t.Context(), object(name, len(data), concurrentStore{s}), cut(data, 0, headerBytes))
		if src != nil || err != nil || s.requests != 0 {
			t.Errorf("%s: got %v, %v after %d requests", name, src, err, s.requests)
		}
	}
}

func TestDepthLimit(t *testing.T) {
	data := makeTar(fileB, file{"log.gz", gzipped(noise(1, 1000))})
	for range 2 {
		data = makeZip(zip.Deflate, file{"z", data})
	}
	expand(t, local("a", data), archive.Options{MaxDepth: 3}).want(t, "z z!z z!z!b.html z!z!log.gz")
	expand(t, local("a", data), archive.Options{MaxDepth: 2}).want(t, "z z!z z!z:limit")
}

func TestSpool(t *testing.T) {
	temp := t.TempDir()
	t.Setenv("TMPDIR", temp)
	inner := makeZip(zip.Store, file{"large", noise(1, 2<<20)}, fileB)
	holder := makeTar(file{"z", inner}, fileC)
	size := int64(len(inner))
	expand(t, local("a", zstded(holder)), archive.Options{MaxSpool: size}).want(t, "z z!large z!b.html c.txt")
	expand(t, local("a", zstded(holder)), archive.Options{MaxSpool: size - 1}).want(t, "z z:limit c.txt")
	expand(t, local("in place", holder), archive.Options{MaxSpool: 1}).want(t, "z z!large z!b.html c.txt")
	for _, limit := range []int64{100_000, size - 1} {
		w := &walker{ctx: t.Context()}
		check(w.walk(must(archive.OpenStream(t.Context(), "-", strings.NewReader(string(inner)), archive.Options{MaxSpool: limit}))))
		w.want(t, ":limit")
	}
	if left := must(os.ReadDir(temp)); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestDecoderMemoryLimit(t *testing.T) {
	data := makeTar(file{"large", noise(1, 300_000)})
	for format, packed := range map[string][]byte{"xz": xzipped(data), "zstd": zstded(data)} {
		t.Run(format, func(t *testing.T) {
			scan(t, local("a", packed), archive.Options{MaxDecoderMemory: 32 << 10}).want(t, ":limit")
			scan(t, local("a", packed), archive.Options{}).want(t, "large")
		})
	}
	// The start of a member needs only a small dictionary, whatever its header asks for.
	member := rawZip(stored(file{"large", noise(1, 70_000)}, packedWith(95, xzipped)))
	scan(t, local("a", member), archive.Options{MaxDecoderMemory: 32 << 10}).want(t, "large")
}

func TestBombs(t *testing.T) {
	opts := archive.Options{MaxExpansion: 1 << 20}
	zeros := zstded(makeTar(file{"zeros", make([]byte, 32<<20)}, fileA))
	scan(t, local("a", zeros), opts).want(t, "zeros :limit")
	scan(t, local("a", zeros), archive.Options{}).want(t, "zeros a.txt")
	expand(t, local("a", gzipped(makeTar(file{"bomb", zeros}, fileB))), opts).want(t, "bomb bomb!zeros bomb:limit b.html")

	// Each level holds the one below 16 times, which makes 16 million members.
	data := fileA.data
	for range 6 {
		data = makeZip(zip.Deflate, slices.Repeat([]file{{"z", data}}, 16)...)
	}
	w := expand(t, local("a", makeZip(zip.Deflate, file{"z", data}, fileB)), opts)
	if n := len(w.rows); n > 1000 || sources.CodeOf(w.rows[n-2].err) != sources.CodeLimit || w.rows[n-1].path != "b.html" {
		t.Errorf("got %d rows, ending in %v", n, w.rows[n-2:])
	}
}

// Only a few large decoders look for a tar at once.
func TestWorkersDoNotWaitForEachOther(t *testing.T) {
	data := zstded(makeTar(file{"inner", zstded(makeTar(fileB))}))
	expander := archive.NewExpander(archive.Options{})
	var wg sync.WaitGroup
	for i := range 20 {
		wg.Go(func() {
			w := &walker{ctx: t.Context(), length: headerBytes, expander: expander}
			check(w.expand(local(fmt.Sprint(i), data), cut(data, 0, headerBytes)))
			w.want(t, "inner inner!b.html")
		})
	}
	wg.Wait()
}

func TestOuterNamesCountAgainstNestedMembers(t *testing.T) {
	inner := file{strings.Repeat("n", 500_000), gzipped(makeTar(filesOfSize(100, 0)...))}
	w := expand(t, local("a.tgz", gzipped(makeTar(inner, fileA))), archive.Options{MaxExpansion: 10 << 20})
	if n := len(w.rows); n > 10 || sources.CodeOf(w.rows[n-2].err) != sources.CodeLimit || w.rows[n-1].path != fileA.name {
		t.Errorf("got %d rows, want a few, a limit, and the next member", n)
	}
}

func TestAZipBehindACompressedPrefix(t *testing.T) {
	expand(t, local("a.zip", join(gzipped(fileA.data), makeZip(zip.Deflate, fileB))), archive.Options{}).want(t, "b.html")
}
