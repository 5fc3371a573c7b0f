package verdict_test

import (
	"strings"
	"testing"

	"github.com/bulksniff/bulksniff/sniff/verdict"
)

const mimetypeDefaultLimit = 4096

func benchmark(b *testing.B, inputs ...verdict.Input) {
	j := must(verdict.New(verdict.Options{}))
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		must(j.Judge(inputs[i%len(inputs)]))
	}
}

var typical = []ruleCase{
	{name: "main.js", label: file, body: strings.Repeat(program, 99)},
	{name: "data.json", label: "application/json", body: "[" + strings.Repeat(record+",\n", 99) + "0]"},
	{name: "photo.jpg", label: "image/jpeg", body: jpeg + noise(2000)},
	{name: "site/index.html", label: "text/html; charset=utf-8", body: strings.Repeat(page, 99)},
}

func BenchmarkJudge(b *testing.B) {
	for _, c := range append([]ruleCase{
		{name: "upload.html", label: "text/html", body: strings.Repeat(page, 99)},
		{name: "generic.png", label: octetStream, body: png + noise(2000)},
		{name: "unknown.dat", label: octetStream, body: unknown + noise(2000)},
		{name: "packed.css", label: "text/css | Content-Encoding: gzip", body: gzipped(strings.Repeat(style, 99))},
	}, typical...) {
		b.Run(strings.TrimPrefix(c.name, "site/"), func(b *testing.B) { benchmark(b, c.input()) })
	}
}
