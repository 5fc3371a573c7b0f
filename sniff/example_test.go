package sniff_test

import (
	"fmt"
	"net/http"

	"github.com/bulksniff/bulksniff/sniff"
)

func Example() {
	result := sniff.Sniffer{}.Sniff(sniff.Resource{
		Header: http.Header{"Content-Type": {"unknown/unknown"}},
		Data:   []byte("\n<script>alert(1)</script>"),
	})
	fmt.Println(result.Essence, result.Is(sniff.GroupScriptable))
	fmt.Printf("%s: %s\n", result.Step.Ref, result.Step.Reason)
	fmt.Printf("%s at byte %d\n", result.Evidence, result.Span.Start)
	// Output:
	// text/html true
	// §7.1 step 1: there is no usable label, and the bytes start like a document
	// "<SCRIPT" at byte 1
}

func ExampleAlgorithms() {
	upload := sniff.Resource{
		Header: http.Header{"Content-Type": {"text/plain"}},
		Data:   []byte("Dear diary, <script>alert(1)</script>"),
	}
	for _, algorithm := range sniff.Algorithms() {
		if (sniff.Sniffer{Algorithm: algorithm}).Sniff(upload).Is(sniff.GroupHTML) {
			fmt.Println(algorithm, "takes it for a page")
		}
	}
	// Output: ie takes it for a page
}

func ExampleSniffer_supports() {
	sniffer := sniff.Sniffer{Supports: func(essence string) bool { return essence == "image/png" }}
	for _, label := range []string{"image/png", "image/tiff"} {
		fmt.Println(sniffer.Sniff(sniff.Resource{Type: label, Data: []byte("GIF89a")}).Essence)
	}
	// Output:
	// image/gif
	// image/tiff
}

func ExampleParse() {
	t, _ := sniff.Parse(`Image/SVG+XML; Charset="utf-8"; broken`)
	charset, _ := t.Parameter("charset")
	fmt.Println(t, t.Essence(), charset, t.Is(sniff.GroupScriptable))
	// Output: image/svg+xml;charset=utf-8 image/svg+xml utf-8 true
}

func ExampleExtract() {
	t, _ := sniff.Extract([]string{"image/png, text/html"})
	fmt.Println(t)
	// Output: text/html
}

func ExampleParse2014() {
	t, _ := sniff.Parse2014("Text/HTML; level=1; charset=utf-8")
	fmt.Println(t.Serialize())
	// Output: text/html;charset="utf-8";level="1" true
}

func ExampleExtractCharset2007() {
	fmt.Println(sniff.ExtractCharset2007("text/html; charset='Shift_JIS'"))
	// Output: Shift_JIS true
}

func ExampleDefaultRegistry() {
	registry := sniff.DefaultRegistry()
	registry[".svg"] = sniff.Association{Type: "image/svg+xml"}
	ie := sniff.Sniffer{Algorithm: sniff.IE, Registry: registry}
	fmt.Println(ie.Sniff(sniff.Resource{Name: "logo.svg", Data: []byte("<svg/>")}).Essence)
	// Output: image/svg+xml
}
