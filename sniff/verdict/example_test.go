package verdict_test

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"strings"

	"github.com/bulksniff/bulksniff/sniff"
	"github.com/bulksniff/bulksniff/sniff/verdict"
)

func ExampleJudge_Judge() {
	judge, err := verdict.New(verdict.Options{})
	if err != nil {
		log.Fatal(err)
	}
	upload := []byte(`<svg xmlns="http://www.w3.org/2000/svg" onload="alert(1)"/>`)
	v, err := judge.Judge(verdict.Input{
		Name:   "avatars/9.svg",
		Header: http.Header{"Content-Type": {"image/svg+xml"}},
		Head:   upload,
		Size:   int64(len(upload)),
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(v.Dangerous, v.RunsIn, v.Findings[0].Rule)
	fmt.Println("Content-Disposition:", *v.Fix.ContentDisposition)
	// Output:
	// true [chromium firefox webkitgtk] script-seen
	// Content-Disposition: attachment
}

// Script can come at any depth, so only a deep read can clear a document.
func ExampleJudge_Judge_deep() {
	judge, err := verdict.New(verdict.Options{Deep: true})
	if err != nil {
		log.Fatal(err)
	}
	upload := `<svg xmlns="http://www.w3.org/2000/svg">` + strings.Repeat(`<circle r="1"/>`, 1000) + `</svg>`
	v, err := judge.Judge(verdict.Input{
		Name:   "avatars/9.svg",
		Header: http.Header{"Content-Type": {"image/svg+xml"}},
		Head:   []byte(upload[:sniff.HeaderSize]),
		Size:   int64(len(upload)),
		Open: func(offset, length int64) (io.ReadCloser, error) {
			return io.NopCloser(io.NewSectionReader(strings.NewReader(upload), offset, length)), nil
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("dangerous: %t, %+v\n", v.Dangerous, *v.Deep)
	// Output: dangerous: false, {Bytes:15046 Whole:true Cleared:true}
}

func ExampleJudge_Explain() {
	judge, err := verdict.New(verdict.Options{})
	if err != nil {
		log.Fatal(err)
	}
	e, err := judge.Explain(verdict.Input{Header: http.Header{"Content-Type": {"text/xsl"}}, Head: []byte("<a/>"), Size: 4})
	if err != nil {
		log.Fatal(err)
	}
	for _, outcome := range e.Engines {
		fmt.Println(outcome.Engine, outcome.Runs)
	}
	// Output:
	// chromium true
	// firefox false
	// webkitgtk true
}

func ExampleVerdict_Without() {
	v := verdict.Verdict{
		Mislabeled: true,
		Severity:   verdict.Low,
		Findings:   []verdict.Finding{{Rule: verdict.GenericType, Severity: verdict.Low}},
	}
	v = v.Without(verdict.GenericType)
	fmt.Println(v.Mislabeled, v.Severity)
	// Output: false none
}

func ExampleRules() {
	first := verdict.Rules()[0]
	fmt.Printf("%s (%s): %s\n", first.Rule, first.Severity, first.Title)
	// Output: sniffed-as-document (high): Browsers sniff it into a document
}
