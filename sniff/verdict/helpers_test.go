package verdict_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"

	"github.com/bulksniff/bulksniff/sniff"
	"github.com/bulksniff/bulksniff/sniff/verdict"
)

const (
	page       = "<!DOCTYPE html><html><head><title>Hi</title></head><body><p>Hello</p></body></html>"
	scriptPage = "<!DOCTYPE html><html><body><script>alert(1)</script></body></html>"
	drawing    = `<svg xmlns="http://www.w3.org/2000/svg"><rect width="1" height="1"/></svg>`
	scriptSVG  = `<svg xmlns="http://www.w3.org/2000/svg" onload="alert(1)"/>`
	note       = `<?xml version="1.0"?><note><to>you</to></note>`
	prose      = "Nothing but a few plain words.\n"
	style      = "body { margin: 0; color: #333 }\n"
	program    = "export function main() { return 1 }\n"
	record     = `{"id": 1, "tags": ["a", "b"]}`
	table      = "id,name\n1,pens\n2,paper\n"
	document   = "%PDF-1.4\n1 0 obj\n<< /Type /Catalog >>\nendobj\n"
	wasm       = "\x00asm\x01\x00\x00\x00"

	octetStream = "application/octet-stream"
	docxType    = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"
	xlsxType    = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
)

var (
	png     = "\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR" + noise(200)
	jpeg    = "\xff\xd8\xff\xe0\x00\x10JFIF\x00\x01" + noise(200)
	heic    = "\x00\x00\x00\x18ftypheic\x00\x00\x00\x00mif1heic" + noise(200)
	movie   = "\x00\x00\x00\x18ftypisom\x00\x00\x00\x00isommp42" + noise(200)
	webm    = "\x1a\x45\xdf\xa3\x9f\x42\x82\x84webm" + noise(200)
	woff2   = "wOF2\x00\x01\x00\x00" + noise(200)
	segment = strings.Repeat("\x47\x40\x00\x10"+noise(184), 4)
	unknown = "\x03\x01" + noise(300)
	docx    = zipOf("word/document.xml", "<w/>")
	archive = zipOf("readme.txt", prose)
)

func noise(n int) string {
	b := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{}).Read(b) // It never fails.
	return string(b)
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func compress(content string, wrap func(io.Writer) io.WriteCloser) string {
	var b bytes.Buffer
	w := wrap(&b)
	must(io.WriteString(w, content))
	check(w.Close())
	return b.String()
}

func gzipped(s string) string {
	return compress(s, func(w io.Writer) io.WriteCloser { return gzip.NewWriter(w) })
}

func deflated(s string) string {
	return compress(s, func(w io.Writer) io.WriteCloser { return zlib.NewWriter(w) })
}

func brotlied(s string) string {
	return compress(s, func(w io.Writer) io.WriteCloser { return brotli.NewWriter(w) })
}

func zstded(s string) string {
	return compress(s, func(w io.Writer) io.WriteCloser { return must(zstd.NewWriter(w)) })
}

// zipOf takes names and contents in turn.
func zipOf(members ...string) string {
	var b bytes.Buffer
	w := zip.NewWriter(&b)
	for i := 0; i < len(members); i += 2 {
		must(io.WriteString(must(w.Create(members[i])), members[i+1]))
	}
	check(w.Close())
	return b.String()
}

func tarOf(name, content string) string {
	var b bytes.Buffer
	w := tar.NewWriter(&b)
	check(w.WriteHeader(&tar.Header{Name: name, Size: int64(len(content))}))
	must(io.WriteString(w, content))
	check(w.Close())
	return b.String()
}

// input makes an object whose first bytes were read, and whose rest can be.
func input(name string, header http.Header, body string) verdict.Input {
	return verdict.Input{
		Name: name, Header: header, Head: []byte(body[:min(len(body), sniff.HeaderSize)]), Size: int64(len(body)),
		Open: func(offset, length int64) (io.ReadCloser, error) {
			rest := body[min(offset, int64(len(body))):]
			return io.NopCloser(strings.NewReader(rest[:min(length, int64(len(rest)))])), nil
		},
	}
}

func typed(contentType string) http.Header { return http.Header{"Content-Type": {contentType}} }

func judge(t testing.TB, opts verdict.Options, in verdict.Input) verdict.Verdict {
	t.Helper()
	j, err := verdict.New(opts)
	if err != nil {
		t.Fatal(err)
	}
	v, err := j.Judge(in)
	if err != nil {
		t.Fatal(err)
	}
	return v
}

const (
	// none and file are labels of a [ruleCase]: no Content-Type is stored, or the object is a file.
	none = "(none)"
	file = "(file)"
)

// A ruleCase is an object and all that should be said of it. Names under site/ are trusted, and under cold/ unread.
type ruleCase struct {
	name string
	// label is the Content-Type, then any other headers after " | ".
	label string
	body  string
	// findings and fix are as [findingsOf] and [fixOf] write them.
	findings, fix string
}

func (c ruleCase) input() verdict.Input {
	var header http.Header
	if lines := strings.Split(c.label, " | "); c.label != file {
		if header = typed(lines[0]); lines[0] == none {
			header = http.Header{}
		}
		for _, line := range lines[1:] {
			name, value, _ := strings.Cut(line, ": ")
			header.Add(name, value)
		}
	}
	in := input(c.name, header, c.body)
	in.Trusted, in.Unread = strings.HasPrefix(c.name, "site/"), strings.HasPrefix(c.name, "cold/")
	return in
}

func runCases(t *testing.T, opts verdict.Options, cases []ruleCase) {
	t.Helper()
	for _, c := range cases {
		v := judge(t, opts, c.input())
		if findingsOf(v) != c.findings || fixOf(v) != c.fix {
			t.Errorf("%s as %s, %.24q:\n got %q, fix %q\nwant %q, fix %q", c.name, c.label, c.body, findingsOf(v), fixOf(v), c.findings, c.fix)
		}
	}
}

func findingsOf(v verdict.Verdict) string {
	var words []string
	for _, f := range v.Findings {
		words = append(words, fmt.Sprintf("%s:%s", f.Rule, f.Severity))
	}
	return strings.Join(words, " ")
}

// fixOf writes a fix as in "text/css, encoding=gzip, attachment (high)".
func fixOf(v verdict.Verdict) string {
	if v.Fix == nil {
		return ""
	}
	var parts []string
	if v.Fix.ContentType != nil {
		parts = append(parts, *v.Fix.ContentType)
	}
	if v.Fix.ContentEncoding != nil {
		parts = append(parts, "encoding="+*v.Fix.ContentEncoding)
	}
	if v.Fix.ContentDisposition != nil {
		parts = append(parts, *v.Fix.ContentDisposition)
	}
	return fmt.Sprintf("%s (%s)", strings.Join(parts, ", "), v.Fix.Confidence)
}

func proposedType(v verdict.Verdict) string {
	if v.Fix == nil || v.Fix.ContentType == nil {
		return ""
	}
	essence, _, _ := strings.Cut(*v.Fix.ContentType, ";")
	return essence
}
