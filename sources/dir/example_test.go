package dir_test

import (
	"context"
	"fmt"
	"log"

	"github.com/bulksniff/bulksniff/sources"
	"github.com/bulksniff/bulksniff/sources/dir"
)

// Keys come in byte order, in which "." sorts before "/".
func ExampleOpen() {
	src, err := dir.Open("testdata/site", dir.Options{Prune: func(name string) bool { return name == "drafts" }})
	if err != nil {
		log.Fatal(err)
	}
	defer src.Close()

	for obj, err := range src.Objects(context.Background(), sources.Range{}) {
		fmt.Println(obj.Key, err)
	}
	// Output:
	// news.txt <nil>
	// news/today.txt <nil>
}

func ExampleFile() {
	obj, err := dir.File("testdata/site/news/today.txt")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(obj.Name, obj.URI)
	// Output: today.txt testdata/site/news/today.txt
}
