package sourcetest_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"testing/fstest"

	"github.com/bulksniff/bulksniff/sources"
	"github.com/bulksniff/bulksniff/sources/dir"
	"github.com/bulksniff/bulksniff/sources/sourcetest"
)

// Fill the store with the samples, then let Check open the source as often as it needs.
func ExampleCheck() {
	root, err := os.MkdirTemp("", "samples")
	if err != nil {
		log.Fatal(err)
	}
	samples := sourcetest.Samples()
	files := fstest.MapFS{}
	for _, sample := range samples {
		files[sample.Name] = &fstest.MapFile{Data: sample.Data}
	}
	if err := os.CopyFS(root, files); err != nil {
		log.Fatal(err)
	}

	open := func() (sources.Source, error) { return dir.Open(root, dir.Options{}) }
	fmt.Println(sourcetest.Check(context.Background(), open, samples))
	fmt.Println(sourcetest.Check(context.Background(), open, append(samples, sourcetest.Want{Name: "lost.txt"})))

	if err := os.RemoveAll(root); err != nil {
		log.Fatal(err)
	}
	// Output:
	// <nil>
	// whole listing: "lost.txt" is not listed
}
