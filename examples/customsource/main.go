// Customsource scans a store that bulksniff does not know: here, attachments held in a map.
//
//	go run ./examples/customsource
package main

import (
	"bytes"
	"context"
	"io"
	"iter"
	"log"
	"maps"
	"net/http"
	"os"
	"slices"

	"github.com/bulksniff/bulksniff/scanner"
	"github.com/bulksniff/bulksniff/sink"
	"github.com/bulksniff/bulksniff/sources"
)

type attachment struct {
	contentType string
	data        []byte
}

// Open implements sources.Opener.
func (a attachment) Open(ctx context.Context, offset, length int64) (sources.Content, error) {
	if err := ctx.Err(); err != nil {
		return sources.Content{}, err
	}
	if length < 0 {
		length = int64(len(a.data))
	}
	return sources.Content{
		Body:   io.NopCloser(io.NewSectionReader(bytes.NewReader(a.data), offset, length)),
		Header: http.Header{"Content-Type": {a.contentType}},
	}, nil
}

type attachments map[string]attachment

// Objects implements sources.Source. Listing in byte order from r.After is what lets a scan resume.
func (all attachments) Objects(ctx context.Context, r sources.Range) iter.Seq2[sources.Object, error] {
	return func(yield func(sources.Object, error) bool) {
		for _, name := range slices.Sorted(maps.Keys(all)) {
			if err := ctx.Err(); err != nil {
				yield(sources.Object{}, err)
				return
			}
			a := all[name]
			obj := sources.Object{Key: name, Name: name, URI: "attachment:" + name, Stat: sources.Stat{Size: int64(len(a.data))}, Body: a}
			if r.Contains(name) && !yield(obj, nil) {
				return
			}
		}
	}
}

func main() {
	store := attachments{
		"notes.txt": {"text/plain", []byte("Bring the charger.")},
		"cv.pdf":    {"text/html", []byte("<script>document.title = 'ran'</script>")},
	}
	s, err := scanner.New(scanner.Options{})
	if err != nil {
		log.Fatal(err)
	}
	if _, err := s.Scan(context.Background(), sink.NewJSONL(os.Stdout), scanner.Input{Name: "attachments", Source: store}); err != nil {
		log.Fatal(err)
	}
}
