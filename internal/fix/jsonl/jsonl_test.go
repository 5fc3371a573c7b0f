package jsonl

import (
	"bytes"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
)

func FuzzAnyStringSurvives(f *testing.F) {
	for _, s := range []string{"", "plain", "<a&b>\"\\\n\r\x00", "\xff\xfe", "\uFFFDFF", "\xed\xa0\x80", "\u2028"} {
		f.Add(s)
	}
	type record struct {
		Lists map[string][]string `json:"lists"`
		Name  string              `json:"name"`
		Maybe *string             `json:"maybe"`
	}
	f.Fuzz(func(t *testing.T, s string) {
		want := record{map[string][]string{s: {s}}, s, &s}
		line, err := Marshal(&want)
		if err != nil || !utf8.Valid(line) || bytes.ContainsAny(line, "\r\n") {
			t.Fatalf("wrote %q, %v", line, err)
		}
		var got record
		if err := Unmarshal(line, &got); err != nil || !cmp.Equal(got, want) {
			t.Errorf("%s read back as %#v, %v", line, got, err)
		}
		if name, err := Field(line, "name"); name != s || err != nil {
			t.Errorf("the field read back as %q, %v", name, err)
		}
	})
}
