package verdict_test

import (
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/bulksniff/bulksniff/sniff"
	"github.com/bulksniff/bulksniff/sniff/verdict"
)

var (
	padding  = strings.Repeat("<p>Nothing here.</p>\n", 1000)
	longPage = "<!DOCTYPE html>" + padding
	lateDocx = zipOf("media/picture.bin", noise(100_000), "word/document.xml", "<w/>")
)

func TestDeep(t *testing.T) {
	runCases(t, verdict.Options{Deep: true}, []ruleCase{
		{"a.html", "text/html", longPage, "scriptable:info", ""},
		{"a.svg", file, drawing, "scriptable:info", ""},
		{"a.html", "text/html", longPage + "<script>x()</script>", "script-seen:high", "attachment (review)"},
		{"a.html", "text/html | Content-Encoding: gzip", gzipped(longPage + encoded(noise(9000)) + "<a onclick=x()>"), "script-seen:high", "attachment (review)"},
		{"a", none, longPage, "sniffed-as-document:high scriptable:info missing-type:medium", "text/plain (high)"},
		{"cold/a.html", "text/html", longPage, "scriptable:medium", "attachment (review)"},

		{"a", octetStream, lateDocx, "generic-type:low", docxType + " (high)"},
		{"a.xlsx", xlsxType, lateDocx, "wrong-type:medium", docxType + " (high)"},
		{"a.png", "image/png", "<!--" + padding + "-->" + drawing, "hidden-markup:medium", ""},
	})
	runCases(t, verdict.Options{}, []ruleCase{{"a.xlsx", xlsxType, lateDocx, "", ""}})
}

func TestDeepClearsOnlyWhatItReadToTheEnd(t *testing.T) {
	size := int64(len(longPage))
	for name, c := range map[string]struct {
		limit   int64
		change  func(*verdict.Input)
		cleared bool
	}{
		"at the limit":             {size, func(*verdict.Input) {}, true},
		"at the limit, of no size": {size, func(in *verdict.Input) { in.Size = -1 }, true},
		"over the limit":           {size - 1, func(*verdict.Input) {}, false},
		"over it, of no size":      {size - 1, func(in *verdict.Input) { in.Size = -1 }, false},
		"far over the limit":       {100, func(*verdict.Input) {}, false},
		"with no way to read on":   {0, func(in *verdict.Input) { in.Open = nil }, false},
		"with its size left unset": {0, func(in *verdict.Input) { in.Open, in.Size = nil, 0 }, false},
	} {
		in := input("a.html", typed("text/html"), longPage)
		c.change(&in)
		v := judge(t, verdict.Options{Deep: true, DeepLimit: c.limit}, in)
		if v.Deep == nil || v.Deep.Cleared != c.cleared || v.Dangerous == c.cleared || c.cleared && (!v.Deep.Whole || v.Deep.Bytes != size) {
			t.Errorf("%s: dangerous %t, %+v", name, v.Dangerous, v.Deep)
		}
	}
}

func TestFurtherReads(t *testing.T) {
	for _, c := range []struct {
		ruleCase
		deep  bool
		reads int
	}{
		{ruleCase{name: "a.html", label: "text/html", body: longPage}, false, 0},
		{ruleCase{name: "a.docx", label: docxType, body: lateDocx}, false, 0},
		{ruleCase{name: "a.png", label: "image/png | Content-Encoding: gzip", body: gzipped(png + noise(99_000))}, false, 0},
		{ruleCase{name: "a.txt", label: "text/plain | Content-Encoding: zstd", body: zstded(encoded(noise(300_000)))}, false, 1},
		{ruleCase{name: "a.html", label: "text/html", body: longPage}, true, 1},
		{ruleCase{name: "a.docx", label: docxType, body: lateDocx}, true, 1},
		{ruleCase{name: "a.html", label: "text/html", body: scriptPage + padding}, true, 0},
		{ruleCase{name: "site/a.html", label: "text/html", body: longPage}, true, 0},
		{ruleCase{name: "a.png", label: "image/png", body: png + noise(9000)}, true, 0},
	} {
		in, reads := c.input(), 0
		open := in.Open
		in.Open = func(offset, length int64) (io.ReadCloser, error) {
			if reads++; offset < sniff.HeaderSize || offset+length > in.Size {
				t.Errorf("%s: read %d bytes from %d", c.name, length, offset)
			}
			return open(offset, length)
		}
		if judge(t, verdict.Options{Deep: c.deep}, in); reads != c.reads {
			t.Errorf("%s as %s, deep %t: %d reads, want %d", c.name, c.label, c.deep, reads, c.reads)
		}
	}
}

func TestUnknownBytesCostNoSecondRead(t *testing.T) {
	body := unknown + noise(9000)
	for first := range 256 {
		in := input("a.txt", typed("text/plain"), string([]byte{byte(first)})+body[first:])
		in.Open = func(int64, int64) (io.ReadCloser, error) { return nil, errors.New("a second read") }
		if v := judge(t, verdict.Options{}, in); v.Mislabeled {
			t.Errorf("%.8q: %v", in.Head, v.Findings)
		}
	}
}

func TestAFailedReadGivesNoVerdict(t *testing.T) {
	j := must(verdict.New(verdict.Options{Deep: true}))
	refused, reset := errors.New("refused"), errors.New("reset")
	for want, open := range map[error]func(int64, int64) (io.ReadCloser, error){
		refused:             func(int64, int64) (io.ReadCloser, error) { return nil, refused },
		reset:               func(int64, int64) (io.ReadCloser, error) { return io.NopCloser(iotest.ErrReader(reset)), nil },
		io.ErrUnexpectedEOF: func(int64, int64) (io.ReadCloser, error) { return io.NopCloser(strings.NewReader("<p>")), nil },
	} {
		for _, c := range []ruleCase{
			{name: "a.html", label: "text/html", body: longPage},
			{name: "a.docx", label: docxType, body: lateDocx},
			{name: "a.txt", label: "text/plain | Content-Encoding: zstd", body: zstded(encoded(noise(99_000)))},
		} {
			in := c.input()
			in.Open = open
			if _, err := j.Judge(in); !errors.Is(err, want) {
				t.Errorf("%s: got error %v, want %v", c.name, err, want)
			}
		}
	}
}

func TestDeepCountsEveryRead(t *testing.T) {
	comment := "<!--" + strings.Repeat("x", 3000) + "-->"
	for _, c := range []ruleCase{
		{name: "a.svg", label: "image/svg+xml", body: comment + scriptSVG + padding},
		{name: "a.svg", label: "image/svg+xml", body: comment + "<svg><a></b>" + padding},
		{name: "site/a.svg", label: "image/svg+xml", body: comment + drawing},
	} {
		for _, size := range []int64{int64(len(c.body)), -1} {
			in := c.input()
			in.Size = size
			want := verdict.DeepRead{Bytes: int64(len(c.body)), Whole: true}
			if v := judge(t, verdict.Options{Deep: true}, in); v.Deep == nil || *v.Deep != want {
				t.Errorf("%s of size %d: got %+v, want %+v", c.name, size, v.Deep, want)
			}
		}
	}
}

func TestDeepIsTheSameHoweverTheBytesArrive(t *testing.T) {
	in := input("a.html", typed("text/html"), longPage+"<script>x()</script>"+padding)
	want, open := judge(t, verdict.Options{Deep: true}, in), in.Open
	in.Open = func(offset, length int64) (io.ReadCloser, error) {
		return io.NopCloser(iotest.OneByteReader(must(open(offset, length)))), nil
	}
	if got := judge(t, verdict.Options{Deep: true}, in); *got.Deep != *want.Deep {
		t.Errorf("a byte at a time: got %+v, want %+v", got.Deep, want.Deep)
	}
}
