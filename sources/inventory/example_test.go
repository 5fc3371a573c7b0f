package inventory_test

import (
	"context"
	"fmt"
	"log"

	"github.com/bulksniff/bulksniff/sources"
	"github.com/bulksniff/bulksniff/sources/inventory"
	"github.com/bulksniff/bulksniff/sources/s3"
)

// Listing a local report sends no request. Only reading its objects does.
func ExampleOpen() {
	ctx := context.Background()
	client, err := s3.NewClient(ctx, s3.Config{EndpointURL: "http://127.0.0.1:9000", Region: "us-east-1", NoSignRequest: true})
	if err != nil {
		log.Fatal(err)
	}
	src, err := inventory.Open(ctx, client, "testdata/2026-03-01T01-00Z/manifest.json", inventory.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for obj, err := range src.Objects(ctx, sources.Range{}) {
		fmt.Println(obj.URI, obj.Size, err)
	}
	// Output:
	// s3://uploads/u/9/my photo.jpg 812 <nil>
	// s3://uploads/index.html 4096 <nil>
}
