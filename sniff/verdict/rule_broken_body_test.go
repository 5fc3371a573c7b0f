package verdict_test

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"github.com/bulksniff/bulksniff/sniff/verdict"
)

func envelope(filename, content string) string {
	return "--x7\r\nContent-Disposition: form-data; name=\"key\"\r\n\r\nvalue\r\n" +
		"--x7\r\nContent-Disposition: form-data; name=\"file\"; filename=\"" + filename + "\"\r\n\r\n" + content + "\r\n--x7--\r\n"
}

func encoded(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) }

func latin1(s string) string {
	var b strings.Builder
	for _, c := range []byte(s) {
		b.WriteRune(rune(c))
	}
	return b.String()
}

func TestBrokenBody(t *testing.T) {
	const broken = "broken-body:medium"
	chunk := func(s, extension string) string { return fmt.Sprintf("%x%s\r\n%s\r\n", len(s), extension, s) }
	runCases(t, verdict.Options{}, []ruleCase{
		{"a.png", "image/png", envelope("a.png", png), broken, ""},
		{"a.png", "multipart/form-data; boundary=x7", envelope("a.png", png), broken, ""},
		{"a.csv", "text/csv", envelope("a.csv", table), broken, ""},
		{"a.png", file, envelope("a.png", png), broken, ""},
		{"a.png", none, envelope("a.png", png), "missing-type:medium " + broken, ""},
		{"a.pdf", "application/pdf", encoded(document), broken, ""},
		{"a.png", octetStream, encoded(png), broken, ""},
		{"a.png", "text/plain", encoded(png), broken, ""},
		{"a", octetStream, encoded(jpeg), broken, ""},
		{"a.png", "image/png", `"` + encoded(png) + `"`, broken, ""},
		{"a.json", "application/json", encoded(record), broken, ""},
		{"a.txt", "text/plain | Content-Encoding: base64", encoded(prose), broken, ""},
		{"site/a.svg", "image/svg+xml", encoded(drawing), broken, ""},
		{"a.jpg", "image/jpeg", "data:image/jpeg;base64," + encoded(jpeg), broken, ""},
		{"a.png", "image/png", chunk(png, "") + "0\r\nx-amz-checksum-crc32:AAAAAA==\r\n\r\n", broken, ""},
		{"a.png", "image/png", chunk(png+noise(9000), ""), broken, ""},
		{"a.csv", "text/csv | Content-Encoding: aws-chunked", chunk(strings.Repeat(table, 200), ""), broken, ""},
		{"a.txt", "text/plain", chunk(prose, ";chunk-signature=ab"), broken, ""},
		{"a.jpg", "image/jpeg", string([]rune(jpeg)), broken, ""},
		{"a.jpg", "image/jpeg", latin1(jpeg), broken, ""},
		{"a.zip", "application/zip", string([]rune(zipOf("a", noise(500)))), broken, ""},
		{"a.png", "image/png", strings.ReplaceAll(png, "\r\n", "\n"), broken, ""},
		{"a.png", "image/png", `{"type":"Buffer","data":[137,80,78,71,13,10,26,10,0,0]}`, broken, ""},
		{"a.html", "text/html", envelope("a.html", scriptPage), "script-seen:high " + broken, "attachment (review)"},

		{"a.txt", "text/plain", encoded(png), "", ""},
		{"a.png.b64", octetStream, encoded(png), "", ""},
		{"a.json", "application/json", `"` + encoded(png) + `"`, "", ""},
		{"request.txt", file, envelope("a.png", png), "", ""},
		{"a.eml", "message/rfc822", envelope("a.png", prose), "", ""},
		{"a.csv", "text/csv", "10\r\n20\r\n30\r\n40\r\n0\r\n", "", ""},
		{"a.csv", "text/csv", "2024\r\n2025\r\n2026\r\n", "", ""},
		{"events", "text/event-stream", "data: {\"a\":1,\"b\":2}\n\n", "", ""},
		{"a.sql", "application/sql", "-- Content of the table\nSELECT 1;\n", "", ""},
		{"a.tar", "application/x-tar", tarOf("a", strings.Repeat("\uFFFD", 50)), "", ""},
	})
}

func TestBrokenBodyNamesWhatIsInside(t *testing.T) {
	for _, body := range []string{envelope("a", png), encoded(png), "data:;base64," + encoded(png), latin1(png)} {
		v := judge(t, verdict.Options{}, input("a.jpg", typed("image/jpeg"), body))
		if len(v.Findings) != 1 || !strings.Contains(v.Findings[0].Message, "image/png inside") {
			t.Errorf("%.20q: %v", body, v.Findings)
		}
	}
}
