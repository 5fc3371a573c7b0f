package cli

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/bulksniff/bulksniff/internal/text"
	"github.com/bulksniff/bulksniff/sniff"
	"github.com/bulksniff/bulksniff/sniff/verdict"
	"github.com/bulksniff/bulksniff/sources"
)

// write gives the verdict first, then how it came about, and last what to do.
func (e *explanation) write(p *page) {
	p.line(cell{text.Location(e.row.URI, e.row.Member, e.row.VersionID), inkBold})
	if facts := e.facts(); facts != "" {
		p.paragraph(0, cell{facts, inkFaint})
	}
	p.paragraph(0, e.headline())
	e.writeHeaders(p)
	e.writeBytes(p)
	e.writeTypes(p)
	e.writeEngines(p)
	e.writeAnswers(p)
	e.writeFindings(p)
	e.writeFix(p)
}

func (e *explanation) facts() string {
	var facts []string
	if e.row.Size >= 0 {
		facts = append(facts, text.Bytes(e.row.Size))
	}
	if !e.row.Modified.IsZero() {
		facts = append(facts, "modified "+e.row.Modified.UTC().Format(time.DateTime)+" UTC")
	}
	if e.row.StorageClass != "" {
		facts = append(facts, e.row.StorageClass)
	}
	if e.row.Trusted {
		facts = append(facts, "trusted")
	}
	return strings.Join(facts, ", ")
}

func (e *explanation) headline() cell {
	row := &e.row
	if row.Skipped != "" {
		return cell{"NOT READ: severity " + row.Severity.String() + " from the metadata alone.", cmp.Or(severityInk(row.Severity), inkYellow)}
	}
	if row.Severity == verdict.None {
		return cell{"CLEAN: no rule fired.", inkGreen}
	}
	summary := "neither dangerous nor mislabeled"
	switch {
	case row.Dangerous && row.Mislabeled:
		summary = "dangerous and mislabeled"
	case row.Dangerous:
		summary = "dangerous, though not mislabeled"
	case row.Mislabeled:
		summary = "mislabeled, but not dangerous"
	}
	return cell{strings.ToUpper(row.Severity.String()) + ": " + summary + ".", severityInk(row.Severity)}
}

func (e *explanation) writeHeaders(p *page) {
	p.heading("Headers")
	for _, h := range e.headers {
		value, note := cell{text: h.value}, ""
		if h.value == "" {
			value = cell{"(empty)", inkFaint}
		}
		switch {
		case h.replaced:
			value.ink, note = inkFaint, "  ("+string(h.origin)+", but replaced here)"
		case h.origin != headerStored:
			note = "  (from " + string(h.origin) + ")"
		}
		p.line(cell{text: "  " + h.name + ": "}, value, cell{note, inkFaint})
	}
	switch e.row.DeclaredFrom {
	case verdict.FromExtension:
		p.paragraph(2, cell{"A file stores none, so its extension stands in for the Content-Type.", inkFaint})
	case verdict.FromNone:
		p.paragraph(2, cell{"No Content-Type.", inkFaint})
	}
}

func (e *explanation) writeBytes(p *page) {
	if e.decoded() && len(e.data) > 0 {
		p.heading("First bytes, with the Content-Encoding undone")
	} else {
		p.heading("First bytes")
	}
	switch {
	case e.row.Skipped == sources.SkipColdStorage:
		p.paragraph(2, cell{text: "Not read: it is in cold storage, where reading fails or costs money. --read-cold tries anyway."})
	case e.row.Skipped == sources.SkipHardLink:
		p.paragraph(2, cell{text: "Not read: it is a hard link, and its bytes belong to another member."})
	case len(e.stored) == 0:
		p.paragraph(2, cell{text: "None."})
	case len(e.data) == 0:
		p.hexDump(e.stored, sniff.Span{})
		p.paragraph(2, cell{"These are as stored: undoing the Content-Encoding gave nothing to sniff.", inkYellow})
	default:
		// Where the label alone decided, the bytes that change another algorithm's mind are the ones to see.
		marked := e.marked()
		p.hexDump(e.data, marked.Span)
		if marked.Evidence != "" {
			p.paragraph(2, cell{fmt.Sprintf("^ is what decided for %s: %s at byte %d.", marked.algorithm, marked.Evidence, marked.Span.Start), inkYellow})
		}
	}
	if deep := e.row.Deep; deep != nil {
		extent := "the first "
		if deep.Whole {
			extent = "all "
		}
		p.paragraph(2, cell{"--deep read " + extent + text.Bytes(deep.Bytes) + ".", inkFaint})
	}
}

func (e *explanation) marked() answer {
	if e.chosen.Evidence == "" {
		for _, a := range e.answers {
			if a.Evidence != "" && e.differs(a) {
				return a
			}
		}
	}
	return e.chosen
}

// differs does not count a feed sniffer that finds no feed, and so repeats the label, unless a feed is in dispute.
func (e *explanation) differs(a answer) bool {
	isFeed := e.chosen.Essence == "application/rss+xml" || e.chosen.Essence == "application/atom+xml"
	return a.Essence != e.chosen.Essence && (isFeed || !a.findsNoFeed())
}

func (a answer) findsNoFeed() bool {
	return (a.algorithm == sniff.FirefoxFeed || a.algorithm == sniff.IE7Feed) && a.Evidence == ""
}

func (e *explanation) writeTypes(p *page) {
	declared, from := "(none)", ""
	switch e.row.DeclaredFrom {
	case verdict.FromExtension:
		declared, from = e.row.Declared, "from the extension"
	case verdict.FromStored:
		declared, from = cmp.Or(e.row.Declared, "(empty)"), "from the header"
	}
	detected := "from the bytes alone"
	if e.row.Detected == "" {
		detected = ""
	}
	by := string(e.chosen.algorithm)
	if e.chosen.context != sniff.ContextBrowsing {
		by += ", " + string(e.chosen.context) + " context,"
	}
	p.heading("Types")
	p.table([][]cell{
		{{text: "declared"}, {clip(declared), inkBold}, {text: from}},
		{{text: "computed"}, {typeOrUndefined(e.row.Computed), inkBold}, {text: by + " " + e.chosen.Step.Ref + ": " + e.chosen.Step.Reason}},
		{{text: "detected"}, {cmp.Or(e.row.Detected, "(not read)"), inkBold}, {text: detected}},
	})
}

func typeOrUndefined(essence string) string { return clip(cmp.Or(essence, "(undefined)")) }

// clip keeps a long label from stretching a table. The headers show it whole.
func clip(label string) string {
	const longest = 80
	if len(label) > longest {
		return label[:longest] + "..."
	}
	return label
}

func (e *explanation) writeEngines(p *page) {
	p.heading("Opened as a page")
	var rows [][]cell
	for _, engine := range e.engines {
		outcome := cell{"inert", inkGreen}
		if engine.Runs {
			outcome = cell{"can run script", inkRed}
			if !e.row.Dangerous {
				outcome.ink = inkPlain
			}
		}
		rows = append(rows, []cell{{text: string(engine.Engine)}, outcome, {text: engine.Reason}})
	}
	p.table(rows)
}

func (e *explanation) writeAnswers(p *page) {
	var rows [][]cell
	differing := 0
	for _, a := range e.answers {
		name, with, why := "  "+string(a.algorithm), inkPlain, cell{a.Step.Ref, inkFaint}
		if a.findsNoFeed() {
			with, why.text = inkFaint, "no feed, so the label stands"
		}
		if e.differs(a) {
			differing++
			name, with, why = "! "+string(a.algorithm), inkYellow, cell{text: a.Step.Ref + ": " + a.Step.Reason}
			if a.Is(sniff.GroupHTML) || a.Is(sniff.GroupXML) {
				with = inkRed
			}
		}
		rows = append(rows, []cell{{name, with}, {typeOrUndefined(a.Essence), with}, why})
	}
	switch {
	case len(e.answers) == 1:
		return
	case differing == 0:
		p.heading("Sniffing algorithms: no disagreement")
	default:
		p.heading("Sniffing algorithms: ! marks a disagreement with " + string(e.chosen.algorithm))
	}
	p.table(rows)
}

func (e *explanation) writeFindings(p *page) {
	for _, f := range e.row.Findings {
		info, _ := ruleNamed(f.Rule)
		p.blank()
		p.line(cell{"Finding: ", inkBold}, cell{string(f.Rule), inkBold}, cell{text: " "}, cell{"(" + f.Severity.String() + ")", severityInk(f.Severity)})
		p.paragraph(2, cell{text: f.Message})
		if f.Severity > verdict.Info {
			p.paragraph(2, cell{text: "What to do: " + info.Advice})
		}
	}
}

func (e *explanation) writeFix(p *page) {
	fix := e.row.Fix
	if fix == nil {
		return
	}
	if fix.Confidence == verdict.ConfidenceHigh {
		p.heading("Proposed fix (high confidence)")
	} else {
		p.heading("Proposed fix (review it first)")
	}
	for _, change := range []struct {
		header string
		value  *string
	}{{"Content-Type", fix.ContentType}, {"Content-Encoding", fix.ContentEncoding}, {"Content-Disposition", fix.ContentDisposition}} {
		switch {
		case change.value == nil:
		case *change.value == "":
			p.line(cell{text: "  Remove "}, cell{change.header, inkBold})
		default:
			p.line(cell{text: "  Set "}, cell{change.header + ": " + *change.value, inkBold})
		}
	}
}
