// Embed scans a directory with the library, and prints each finding.
//
//	go run ./examples/embed examples/samples
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/bulksniff/bulksniff/scanner"
	"github.com/bulksniff/bulksniff/sources/dir"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: embed DIRECTORY")
	}
	if err := scan(context.Background(), os.Args[1], os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func scan(ctx context.Context, path string, out io.Writer) error {
	source, err := dir.Open(path, dir.Options{})
	if err != nil {
		return err
	}
	defer source.Close()

	s, err := scanner.New(scanner.Options{Trusted: []string{"site/**"}})
	if err != nil {
		return err
	}
	// Names are hostile text, hence %q.
	printRow := func(r scanner.Result) error {
		if r.Error != nil {
			fmt.Fprintf(out, "%q was not read: %s\n", r.URI, r.Error.Code)
		}
		for _, finding := range r.Findings {
			fmt.Fprintf(out, "%q: %s (%s)\n", r.URI, finding.Rule, finding.Severity)
		}
		return nil
	}
	summary, err := s.Scan(ctx, scanner.SinkFunc(printRow), scanner.Input{Name: path, Source: source})
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "%d objects, %d dangerous, %d mislabeled\n", summary.Objects, summary.Dangerous, summary.Mislabeled)
	if summary.Errors > 0 {
		return errors.New("some objects could not be read")
	}
	return nil
}
