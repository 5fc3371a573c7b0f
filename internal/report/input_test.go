package report

import (
	"fmt"
	"strings"
	"testing"

	"github.com/bulksniff/bulksniff/scanner"
	"github.com/bulksniff/bulksniff/sink"
)

func BenchmarkRead(b *testing.B) {
	var file strings.Builder
	out := sink.NewJSONL(&file)
	for i := range b.N {
		uri := fmt.Sprintf("s3://b/users/%d/photo.png", i)
		if i%10 == 0 {
			write(b, out, dangerous(uri))
		} else {
			write(b, out, generic(uri, day(i%900)))
		}
	}
	if err := out.Flush(); err != nil {
		b.Fatal(err)
	}
	b.ResetTimer()
	a := Audit{Files: []string{"-"}}
	if err := a.Read(b.Context(), strings.NewReader(file.String()), scanner.SinkFunc(func(scanner.Result) error { return nil })); err != nil {
		b.Fatal(err)
	}
}
