package cli

import (
	"encoding/json"
	"io"
	"strings"

	"github.com/rivo/uniseg"

	"github.com/bulksniff/bulksniff/internal/text"
	"github.com/bulksniff/bulksniff/sniff/verdict"
)

// An ink is the parameter of an ANSI graphic rendition.
type ink string

const (
	inkPlain  ink = ""
	inkBold   ink = "1"
	inkFaint  ink = "2"
	inkMarked ink = "1;7"
	inkRed    ink = "1;31"
	inkGreen  ink = "32"
	inkYellow ink = "33"
	inkCyan   ink = "36"
)

func severityInk(s verdict.Severity) ink {
	return map[verdict.Severity]ink{verdict.High: inkRed, verdict.Medium: inkYellow, verdict.Low: inkCyan}[s]
}

// A cell is some text, which may be hostile, in one ink.
type cell struct {
	text string
	ink  ink
}

// A page lays out headings, paragraphs and tables for a person to read.
type page struct {
	out   io.Writer
	width int
	color bool
	b     strings.Builder
}

const (
	maxPageWidth   = 100
	minColumnWidth = 36 // for text that wraps
)

func newPage(out io.Writer) *page {
	p := &page{out: out, width: maxPageWidth, color: wantsColor(out)}
	if width, ok := terminalWidth(out); ok {
		p.width = min(width, maxPageWidth)
	}
	return p
}

func (p *page) flush() error {
	_, err := io.WriteString(p.out, p.b.String())
	return err
}

func (p *page) blank() { p.b.WriteByte('\n') }

// line writes cells one after another, without wrapping. All text passes through here, and is escaped.
func (p *page) line(cells ...cell) {
	for _, c := range cells {
		if s := text.Line(c.text); p.color && c.ink != inkPlain && s != "" {
			p.b.WriteString("\x1b[" + string(c.ink) + "m" + s + "\x1b[0m")
		} else {
			p.b.WriteString(s)
		}
	}
	p.blank()
}

func (p *page) heading(title string) {
	p.blank()
	p.paragraph(0, cell{title, inkBold})
}

func padding(n int) cell { return cell{text: strings.Repeat(" ", max(n, 0))} }

func columnsOf(s string) int { return uniseg.StringWidth(text.Line(s)) }

// paragraph wraps text between words. A word is never broken, so that it can be copied.
func (p *page) paragraph(indent int, c cell) { p.hang([]cell{padding(indent)}, indent, c) }

// hang is paragraph with something in the first line's indent.
func (p *page) hang(lead []cell, indent int, c cell) {
	line := ""
	for i, word := range strings.Split(c.text, " ") {
		switch {
		case i == 0:
			line = word
		case indent+columnsOf(line)+1+columnsOf(word) <= p.width:
			line += " " + word
		default:
			p.line(append(lead, cell{line, c.ink})...)
			lead, line = []cell{padding(indent)}, word
		}
	}
	p.line(append(lead, cell{line, c.ink})...)
}

// table aligns rows of equal length. The last column wraps, below the others if it has too little room beside them.
func (p *page) table(rows [][]cell) {
	const gap = 2
	widths := make([]int, len(rows[0])-1)
	indent := gap
	for i := range widths {
		for _, row := range rows {
			widths[i] = max(widths[i], columnsOf(row[i].text))
		}
		indent += widths[i] + gap
	}
	for _, row := range rows {
		var lead []cell
		pad := gap
		for i, width := range widths {
			lead = append(lead, padding(pad), row[i])
			pad = width - columnsOf(row[i].text) + gap
		}
		switch last := row[len(widths)]; {
		case last.text == "":
			p.line(lead...)
		case p.width-indent < min(minColumnWidth, columnsOf(last.text)):
			p.line(lead...)
			p.paragraph(3*gap, last)
		default:
			p.hang(append(lead, padding(pad)), indent, last)
		}
	}
}

// printJSON writes one line, or for a terminal an indented value.
func (a *app) printJSON(value any) error {
	encoder := json.NewEncoder(a.stdout)
	encoder.SetEscapeHTML(false)
	if isTerminal(a.stdout) {
		encoder.SetIndent("", "  ")
	}
	return encoder.Encode(value)
}
