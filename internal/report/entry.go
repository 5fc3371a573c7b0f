package report

import (
	"strings"
	"time"

	"github.com/bulksniff/bulksniff/internal/text"
	"github.com/bulksniff/bulksniff/scanner"
	"github.com/bulksniff/bulksniff/sniff/verdict"
)

const (
	// maxNameLength leaves room for the longest S3 key. Only a member's name can be longer.
	maxNameLength    = 1400
	maxMessageLength = 800
)

// An entry is a row in words, of bounded size.
type entry struct {
	facts
	advice
}

type facts struct {
	Name     string `json:"name"`
	Status   string `json:"status"`
	Rules    string `json:"rules"`
	Stored   string `json:"stored"`
	Real     string `json:"real"`
	Size     int64  `json:"size"`
	Modified string `json:"modified"`
	// Command is empty where the name is too long to keep.
	Command   string `json:"command"`
	Dangerous bool   `json:"dangerous,omitempty"`
}

// An advice is the part of an entry that many share.
type advice struct {
	Engines string `json:"engines"`
	Reason  string `json:"reason"`
	Remedy  string `json:"remedy"`
}

func factsOf(r *scanner.Result) facts {
	c := causeOf(r)
	e := facts{
		Status: c.status(), Rules: text.Line(strings.Join(kindsOf(r), " ")), Stored: c.stored, Real: c.actual,
		Size: r.Size, Dangerous: c.class == classDangerous,
	}
	e.Name = text.Location(r.URI, r.Member, r.VersionID)
	if len(e.Name)+len(r.Endpoint) <= maxNameLength {
		e.Command = explainCommand(r)
	}
	e.Name, e.Rules = clip(e.Name, maxNameLength), strings.Clone(e.Rules)
	if !r.Modified.IsZero() {
		e.Modified = r.Modified.UTC().Format(time.DateTime)
	}
	return e
}

func kindsOf(r *scanner.Result) []string {
	if r.Error != nil {
		return []string{string(r.Error.Code)}
	}
	var kinds []string
	for _, f := range r.Findings {
		kinds = append(kinds, string(f.Rule))
	}
	if r.Skipped != "" {
		kinds = append(kinds, string(r.Skipped))
	}
	return kinds
}

func adviceFor(r *scanner.Result) advice {
	if r.Error != nil {
		return advice{Reason: sentence(r.Error.Message)}
	}
	var reasons, engines []string
	for _, f := range r.Findings {
		reasons = append(reasons, sentence(f.Message))
	}
	if r.Skipped != "" {
		reasons = append(reasons, "Its bytes were not read, so it was judged by its metadata alone.")
	}
	for _, e := range r.RunsIn {
		engines = append(engines, engineName(e))
	}
	return advice{Engines: sentence(strings.Join(engines, ", ")), Reason: clip(strings.Join(reasons, "\n"), 2*maxMessageLength), Remedy: sentence(remedyFor(r))}
}

func sentence(s string) string {
	return clip(text.Line(s[:min(len(s), 2*maxMessageLength)]), maxMessageLength)
}

func engineName(e verdict.Engine) string {
	switch e {
	case verdict.Chromium:
		return "Chromium"
	case verdict.Firefox:
		return "Firefox"
	case verdict.WebKitGTK:
		return "WebKitGTK"
	}
	return string(e)
}

func remedyFor(r *scanner.Result) string {
	if len(r.Findings) == 0 {
		return ""
	}
	if r.Fix == nil {
		return helpFor(worstFinding(r).Rule).Advice
	}
	var steps []string
	for _, header := range []struct {
		name  string
		value *string
	}{
		{"Content-Type", r.Fix.ContentType}, {"Content-Encoding", r.Fix.ContentEncoding}, {"Content-Disposition", r.Fix.ContentDisposition},
	} {
		switch {
		case header.value == nil:
		case *header.value == "":
			steps = append(steps, "no "+header.name)
		default:
			steps = append(steps, header.name+": "+*header.value)
		}
	}
	remedy := "Serve it with " + strings.Join(steps, " and ") + "."
	if r.Fix.Confidence != verdict.ConfidenceHigh {
		remedy += " Review this change before making it."
	}
	return remedy
}

func explainCommand(r *scanner.Result) string {
	command := "bulksniff explain " + operand(r.URI)
	option := func(name, value string) {
		if strings.HasPrefix(value, "-") {
			command += " " + name + "=" + text.Shell(value)
		} else {
			command += " " + name + " " + text.Shell(value)
		}
	}
	for _, name := range r.Member {
		option("--member", name)
	}
	if r.VersionID != "" {
		option("--version-id", r.VersionID)
	}
	if r.Endpoint != "" {
		option("--endpoint-url", r.Endpoint)
	}
	return command
}

func planCommand(file string) string {
	return "bulksniff plan " + operand(file) + " -o plan.jsonl"
}

// operand quotes a path, and keeps it from being taken for a flag.
func operand(path string) string {
	if strings.HasPrefix(path, "-") && path != "-" {
		path = "./" + path
	}
	return text.Shell(path)
}
