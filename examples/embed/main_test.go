package main

import (
	"context"
	"log"
	"os"
)

func Example() {
	if err := scan(context.Background(), "../samples", os.Stdout); err != nil {
		log.Fatal(err)
	}
	// Output:
	// "../samples/uploads/avatar.svg": script-seen (high)
	// "../samples/uploads/banner.jpg": hidden-markup (medium)
	// "../samples/uploads/invoice.pdf": wrong-type (medium)
	// "../samples/uploads/screenshot.jpg": wrong-type (low)
	// "../samples/uploads/signature.png": broken-body (medium)
	// 11 objects, 1 dangerous, 4 mislabeled
}
