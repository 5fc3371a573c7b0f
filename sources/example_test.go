package sources_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"log"
	"maps"
	"slices"
	"strings"

	"github.com/bulksniff/bulksniff/sources"
)

// notes is a source of texts in memory, by name.
type notes map[string]string

func (n notes) Objects(ctx context.Context, r sources.Range) iter.Seq2[sources.Object, error] {
	return func(yield func(sources.Object, error) bool) {
		for _, name := range slices.Sorted(maps.Keys(n)) {
			if err := ctx.Err(); err != nil {
				yield(sources.Object{}, err)
				return
			}
			obj := sources.Object{
				Key: name, Name: name, URI: "notes:" + name, Stat: sources.Stat{Size: int64(len(n[name]))}, Body: note(n[name]),
			}
			if r.Contains(name) && !yield(obj, nil) {
				return
			}
		}
	}
}

type note string

func (n note) Open(ctx context.Context, offset, length int64) (sources.Content, error) {
	if length < 0 {
		length = int64(len(n))
	}
	return sources.Content{Body: io.NopCloser(io.NewSectionReader(strings.NewReader(string(n)), offset, length))}, ctx.Err()
}

// A source of one's own, listed from a given key on, as a resumed scan does.
func Example() {
	ctx := context.Background()
	source := notes{"a.txt": "done already", "b.jpg": "<html><p>Not found", "c.txt": "hi"}
	for obj, err := range source.Objects(ctx, sources.Range{After: "a.txt"}) {
		if err != nil {
			log.Fatal(err)
		}
		content, err := obj.Body.Open(ctx, 0, 6)
		if err != nil {
			log.Fatal(err)
		}
		head, err := io.ReadAll(content.Body)
		if err := errors.Join(err, content.Body.Close()); err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%s %q\n", obj.URI, head)
	}
	// Output:
	// notes:b.jpg "<html>"
	// notes:c.txt "hi"
}
