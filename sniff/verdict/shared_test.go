package verdict_test

import (
	"bytes"
	"encoding/json"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/bulksniff/bulksniff/internal/testenv"
	"github.com/bulksniff/bulksniff/sniff/verdict"
)

func readLines[T any](t *testing.T, path string) []T {
	t.Helper()
	var all []T
	for line := range bytes.Lines(must(os.ReadFile(path))) {
		var one T
		if err := json.Unmarshal(line, &one); err != nil {
			t.Fatalf("%s: %v", path, err)
		}
		all = append(all, one)
	}
	if len(all) == 0 {
		t.Fatalf("%s has no cases", path)
	}
	return all
}

type response struct {
	Headers [][2]string
	Body    []byte `json:"body_b64"`
}

func (r response) input(name string) verdict.Input {
	header := http.Header{}
	for _, h := range r.Headers {
		header.Add(h[0], h[1])
	}
	return input(name, header, string(r.Body))
}

func TestReportedProblems(t *testing.T) {
	type report struct {
		response
		Key, Note string
		Want      struct {
			Rule      verdict.Rule
			Dangerous bool
			Types     []string `json:"fix_content_type"`
			Encoding  *string  `json:"fix_content_encoding"`
		}
	}
	for _, c := range readLines[report](t, "testdata/reports.jsonl") {
		for _, deep := range []bool{false, true} {
			in := c.input(c.Key)
			in.Trusted = strings.HasPrefix(c.Key, "site/")
			v := judge(t, verdict.Options{Deep: deep}, in)
			ok := slices.ContainsFunc(v.Findings, func(f verdict.Finding) bool { return f.Rule == c.Want.Rule })
			switch c.Want.Rule {
			case "":
				ok = v.Severity < verdict.Low
			case "any":
				ok = v.Severity >= verdict.Low
			case "optional":
				ok = true
			}
			if c.Want.Types == nil {
				c.Want.Types = []string{""}
			}
			if want := c.Want.Encoding; want != nil {
				ok = ok && v.Fix != nil && v.Fix.ContentEncoding != nil && *v.Fix.ContentEncoding == *want
			}
			cleared := v.Deep != nil && v.Deep.Cleared
			if !ok || v.Dangerous != (c.Want.Dangerous && !cleared) || !slices.Contains(c.Want.Types, proposedType(v)) {
				t.Errorf("%s (%s), deep %t: %q, fix %q, dangerous %t; want %+v", c.Key, c.Note, deep, findingsOf(v), fixOf(v), v.Dangerous, c.Want)
			}
		}
	}
}

func TestWhatBrowsersDid(t *testing.T) {
	type measurement struct {
		response
		ID   int
		Path string
		Ran  map[verdict.Engine]bool
		Want map[verdict.Engine]string
	}
	for _, c := range readLines[measurement](t, testenv.Shared(t, "browsers", "cases.jsonl")) {
		for _, deep := range []bool{false, true} {
			v := judge(t, verdict.Options{Deep: deep}, c.input(c.Path))
			for engine, want := range c.Want {
				if runs := slices.Contains(v.RunsIn, engine); want == "runs" && !runs || want == "inert" && runs {
					t.Errorf("case %d, deep %t: runs in %v, want %s %s", c.ID, deep, v.RunsIn, engine, want)
				}
				if c.Ran[engine] && (!v.Dangerous || v.Severity < verdict.Low) {
					t.Errorf("case %d, deep %t: ran in %s, but dangerous is %t with %q", c.ID, deep, engine, v.Dangerous, findingsOf(v))
				}
			}
			checkProposal(t, verdict.Options{Deep: deep}, c.input(c.Path))
		}
	}
}
