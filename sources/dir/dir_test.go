package dir

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/bulksniff/bulksniff/sources"
	"github.com/bulksniff/bulksniff/sources/sourcetest"
)

func TestConformance(t *testing.T) {
	root := t.TempDir()
	for _, s := range sourcetest.Samples() {
		p := filepath.Join(root, s.Name)
		if err := os.MkdirAll(filepath.Dir(p), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(p, s.Data, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if err := sourcetest.Check(t.Context(), func() (sources.Source, error) { return Open(root, Options{}) }, sourcetest.Samples()); err != nil {
		t.Fatal(err)
	}
}
