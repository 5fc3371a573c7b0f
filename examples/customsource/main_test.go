package main

import (
	"net/http"
	"testing"

	"github.com/bulksniff/bulksniff/sources"
	"github.com/bulksniff/bulksniff/sources/sourcetest"
)

// The suite that the built-in sources pass checks this one too.
func TestConformance(t *testing.T) {
	store, want := attachments{}, sourcetest.Samples()
	for i, sample := range want {
		store[sample.Name] = attachment{"text/plain", sample.Data}
		want[i].Header = http.Header{"Content-Type": {"text/plain"}}
	}
	if err := sourcetest.Check(t.Context(), func() (sources.Source, error) { return store, nil }, want); err != nil {
		t.Fatal(err)
	}
}
