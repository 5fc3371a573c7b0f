package report

import (
	"bufio"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/bulksniff/bulksniff/internal/text"
	"github.com/bulksniff/bulksniff/scanner"
	"github.com/bulksniff/bulksniff/sniff/verdict"
)

const (
	sarifStart = `{"$schema":"https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json",` +
		`"version":"2.1.0","runs":[{"results":[`
	maxNotifications = 1000
	s3Base           = "S3"
)

// SARIF streams a log with one result for each finding. Objects that were not read become notifications.
type SARIF struct {
	out     *bufio.Writer
	rules   []verdict.Rule
	results int64
	unread  []sarifNotification
}

// NewSARIF starts a log, which [SARIF.Finish] ends.
func NewSARIF(w io.Writer) *SARIF {
	s := &SARIF{out: bufio.NewWriter(w)}
	for _, info := range knownRules {
		s.rules = append(s.rules, info.Rule)
	}
	_, _ = s.out.WriteString(sarifStart) // the next write reports a failure
	return s
}

// Results returns how many results have been written.
func (s *SARIF) Results() int64 { return s.results }

// Write adds the findings of one row.
func (s *SARIF) Write(r scanner.Result) error {
	name := text.Location(r.URI, r.Member, r.VersionID)
	if (r.Error != nil || r.Skipped != "") && len(s.unread) < maxNotifications && len(name) <= maxNameLength {
		n := sarifNotification{"warning", plainMessage(name + " was not read: " + string(r.Skipped)), locate(&r)}
		if r.Error != nil {
			n.Level, n.Message = "error", plainMessage(fmt.Sprintf("%s could not be read (%s): %s", name, r.Error.Code, sentence(r.Error.Message)))
		}
		s.unread = append(s.unread, n)
	}
	if r.Error != nil {
		return nil
	}
	for _, f := range r.Findings {
		if !slices.Contains(s.rules, f.Rule) {
			s.rules = append(s.rules, f.Rule)
		}
		id := fingerprint(&r, f.Rule)
		result, err := json.Marshal(sarifResult{
			RuleID: f.Rule, RuleIndex: slices.Index(s.rules, f.Rule), Level: levelOf(f.Severity),
			Message: plainMessage(name + ": " + f.Message), Locations: locate(&r),
			// GitHub follows an alert by the second name only.
			PartialFingerprints: map[string]string{"bulksniffObjectRule/v1": id, "primaryLocationLineHash": id + ":1"},
			Properties:          sarifFacts{text.Encode(r.URI), f.Severity, r.Dangerous, r.RunsIn, storedType(&r), realType(&r)},
		})
		if err != nil {
			return err
		}
		separator := ",\n"
		if s.results++; s.results == 1 {
			separator = "\n"
		}
		if _, err := fmt.Fprintf(s.out, "%s%s", separator, result); err != nil {
			return err
		}
	}
	return nil
}

// Finish describes the tool and the run. a has been given the same rows as s.
func (s *SARIF) Finish(a *Audit) error {
	o := a.overview()
	run := sarifRunEnd{
		OriginalURIBaseIDs: map[string]sarifArtifact{s3Base: {Description: &sarifText{"An S3 store. Each path is a bucket and a key."}}},
		Invocations: []sarifInvocation{{
			ExecutionSuccessful: a.succeeded(),
			Notifications:       []sarifNotification{{Level: "note", Message: plainMessage(strings.Join(append([]string{o.Coverage + "."}, o.Notes...), " "))}},
		}},
		Properties: o.Totals,
	}
	run.Invocations[0].Notifications = append(run.Invocations[0].Notifications, s.unread...)
	run.Tool.Driver = sarifDriver{Name: "bulksniff", Version: a.Version, InformationURI: "https://github.com/bulksniff/bulksniff"}
	for _, rule := range s.rules {
		run.Tool.Driver.Rules = append(run.Tool.Driver.Rules, describeRule(rule))
	}
	end, err := json.Marshal(run)
	if err != nil {
		return err
	}
	fmt.Fprintf(s.out, "\n],%s]}\n", end[len("{"):])
	return s.out.Flush()
}

func describeRule(rule verdict.Rule) sarifRule {
	help := helpFor(rule)
	d := sarifRule{ID: rule, ShortDescription: sarifText{help.Title}, FullDescription: sarifText{help.When}, Help: sarifText{help.When + "\n\n" + help.Advice}}
	d.DefaultConfiguration.Level = levelOf(help.Severity)
	d.Properties.Tags = []string{"correctness"}
	if !help.Mislabels || rule == verdict.DisguisedDocument || rule == verdict.HiddenMarkup {
		// GitHub shows a rule's score in place of a result's level: from 7 high, from 4 medium, and low below.
		d.Properties.Tags = []string{"security", "external/cwe/cwe-079"}
		d.Properties.SecuritySeverity = [...]string{"0.1", "0.1", "3.0", "5.5", "8.0"}[help.Severity]
	}
	return d
}

func levelOf(s verdict.Severity) string {
	switch s {
	case verdict.High:
		return "error"
	case verdict.Medium:
		return "warning"
	}
	return "note"
}

// fingerprint leaves out the content and the wording, so that an alert stays the same one until it is fixed.
func fingerprint(r *scanner.Result, rule verdict.Rule) string {
	version := ""
	if r.Noncurrent {
		version = r.VersionID
	}
	sum := sha256.New()
	for _, part := range append([]string{string(rule), r.URI, version}, r.Member...) {
		fmt.Fprintf(sum, "%d:%s", len(part), part)
	}
	return hex.EncodeToString(sum.Sum(nil)[:16])
}

// SARIF reads [text](target) in a message as a link, and {0} as a placeholder.
var messageEscaper = strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`, "{", "{{", "}", "}}")

func plainMessage(s string) sarifText { return sarifText{messageEscaper.Replace(text.Line(s))} }

var windowsPath = regexp.MustCompile(`^[A-Za-z]:[\\/]`)

// locate gives S3 objects relative URIs, since code scanning rejects a log with any scheme but file.
func locate(r *scanner.Result) []sarifLocation {
	var l sarifLocation
	l.Physical.Region.StartLine = 1
	artifact := &l.Physical.Artifact
	switch key, inS3 := strings.CutPrefix(r.URI, s3Scheme); {
	case inS3:
		artifact.URI, artifact.BaseID = escapeKey(key), s3Base
	case windowsPath.MatchString(r.URI):
		artifact.URI = "file:///" + r.URI[:2] + escapePath(strings.ReplaceAll(r.URI[2:], `\`, "/"))
	case strings.HasPrefix(r.URI, "/"):
		artifact.URI = "file://" + escapePath(r.URI)
	default:
		artifact.URI = escapePath(strings.TrimPrefix(r.URI, "./"))
	}
	if len(r.Member) > 0 {
		l.Logical = []sarifLogical{{text.Encode(r.Member[len(r.Member)-1]), text.Encode(strings.Join(r.Member, memberMark)), "resource"}}
	}
	return []sarifLocation{l}
}

func escapePath(path string) string {
	return strings.NewReplacer("%2F", "/", "+", "%20").Replace(url.QueryEscape(path))
}

// escapeKey keeps a key such as a/../b from being resolved to another object's.
func escapeKey(key string) string {
	if slices.ContainsFunc(strings.Split(key, "/"), func(s string) bool { return s == "" || s == "." || s == ".." }) {
		return strings.ReplaceAll(escapePath(key), "/", "%2F")
	}
	return escapePath(key)
}
