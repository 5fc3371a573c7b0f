package archive_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"log"

	"github.com/bulksniff/bulksniff/sources"
	"github.com/bulksniff/bulksniff/sources/archive"
	"github.com/bulksniff/bulksniff/sources/dir"
)

func ExampleOpen() {
	ctx := context.Background()
	file, err := dir.File("testdata/site.zip")
	if err != nil {
		log.Fatal(err)
	}
	src, err := archive.Open(ctx, file, archive.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for obj, err := range src.Objects(ctx, sources.Range{}) {
		if err != nil {
			log.Fatal(err)
		}
		if obj.Err != nil {
			fmt.Println(obj.Member, sources.CodeOf(obj.Err))
		} else if !obj.Container {
			content, err := obj.Body.Open(ctx, 0, 6)
			if err != nil {
				log.Fatal(err)
			}
			start, err := io.ReadAll(content.Body)
			fmt.Printf("%s %q %v %v\n", obj.Member, start, err, content.Body.Close())
		}
	}
	if err := src.Close(); err != nil {
		log.Fatal(err)
	}
	// Output:
	// [img/logo.jpg] "<html>" <nil> <nil>
	// [secret.txt] encrypted
}

// An archive that is cut off gives the members that it has, and then says so.
func ExampleOpenStream() {
	ctx := context.Background()
	tar := makeTar(plain("a.txt", "first"), plain("b.txt", "second"))
	src, err := archive.OpenStream(ctx, "-", bytes.NewReader(tar[:1100]), archive.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for obj, err := range src.Objects(ctx, sources.Range{}) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(obj.Name, obj.Container, obj.Err)
	}
	// Output:
	// - true <nil>
	// a.txt false <nil>
	// - true the archive is cut off
}

// A scan does this for each object when its options hold an expander.
func ExampleNewExpander() {
	ctx := context.Background()
	file, err := dir.File("testdata/site.zip")
	if err != nil {
		log.Fatal(err)
	}
	members, err := archive.NewExpander(archive.Options{MaxDepth: 2}).Expand(ctx, file, []byte("PK\x03\x04"))
	if err != nil || members == nil {
		log.Fatal("not opened as an archive: ", err)
	}
	for obj, err := range members.Objects(ctx, sources.Range{}) {
		if err != nil {
			log.Fatal(err)
		}
		if !obj.Container {
			fmt.Println(obj.URI, obj.Member)
		}
	}
	if closer, ok := members.(io.Closer); ok {
		fmt.Println(closer.Close())
	}
	// Output:
	// testdata/site.zip [img/logo.jpg]
	// testdata/site.zip [secret.txt]
	// <nil>
}
