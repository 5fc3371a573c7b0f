package scanner_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/bulksniff/bulksniff/scanner"
	"github.com/bulksniff/bulksniff/sources/dir"
)

func ExampleScanner_Scan() {
	source, err := dir.Open("testdata/uploads", dir.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer source.Close()
	s, err := scanner.New(scanner.Options{})
	if err != nil {
		log.Fatal(err)
	}

	show := scanner.SinkFunc(func(r scanner.Result) error {
		if r.Error != nil {
			fmt.Println("not read:", r.Error.Code)
		}
		for _, finding := range r.Findings {
			fmt.Println(finding.Severity, finding.Rule, "in", r.Detected, "labeled", r.Declared)
		}
		return nil
	})
	summary, err := s.Scan(context.Background(), show, scanner.Input{Name: "uploads", Source: source})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(summary.Objects, "objects,", summary.Mislabeled, "mislabeled")
	// Output:
	// medium hidden-markup in text/html labeled image/jpeg
	// 2 objects, 1 mislabeled
}

// The second scan reads nothing, and still counts the finding.
func ExampleState() {
	folder, err := os.MkdirTemp("", "state")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(folder) }()
	source, err := dir.Open("testdata/uploads", dir.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer source.Close()
	s, err := scanner.New(scanner.Options{State: &scanner.State{Dir: folder, Incremental: true}})
	if err != nil {
		log.Fatal(err)
	}

	discard := scanner.SinkFunc(func(scanner.Result) error { return nil })
	for range 2 {
		summary, err := s.Scan(context.Background(), discard, scanner.Input{Name: "uploads", Source: source})
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(summary.Reused, "reused,", summary.Mislabeled, "mislabeled")
	}
	// Output:
	// 0 reused, 1 mislabeled
	// 2 reused, 1 mislabeled
}
