package cli

import (
	"fmt"
	"strings"

	"github.com/bulksniff/bulksniff/sniff"
)

// hexDump shows the first lines of data, and the first lines of a marked span wherever it is.
func (p *page) hexDump(data []byte, marked sniff.Span) {
	const firstLines, markedLines = 4, 3
	perLine := 16
	if p.width < 76 {
		perLine = 8
	}
	elided := false
	for start := 0; start < len(data); start += perLine {
		line := start / perLine
		inSpan := start < marked.End && start+perLine > marked.Start
		if line >= firstLines && (!inSpan || line >= marked.Start/perLine+markedLines) {
			if !elided {
				p.line(cell{"  ...", inkFaint})
			}
			elided = true
			continue
		}
		elided = false
		p.hexLine(data, start, perLine, marked)
	}
}

// hexLine marks bytes with carets as well as with ink, so that the mark survives a pipe.
func (p *page) hexLine(data []byte, start, perLine int, marked sniff.Span) {
	digits, glyphs := []cell{{fmt.Sprintf("  %04x ", start), inkFaint}}, []cell{padding(2)}
	underDigits, underGlyphs := "       ", "  "
	for i := start; i < start+perLine; i++ {
		if i >= len(data) {
			digits, underDigits = append(digits, padding(3)), underDigits+"   "
			continue
		}
		with, under := inkPlain, " "
		if marked.Start <= i && i < marked.End {
			with, under = inkMarked, "^"
		}
		glyph := "."
		if ' ' <= data[i] && data[i] <= '~' {
			glyph = string(rune(data[i]))
		}
		digits, glyphs = append(digits, padding(1), cell{fmt.Sprintf("%02x", data[i]), with}), append(glyphs, cell{glyph, with})
		underDigits, underGlyphs = underDigits+" "+under+under, underGlyphs+under
	}
	p.line(append(digits, glyphs...)...)
	if carets := strings.TrimRight(underDigits+underGlyphs, " "); carets != "" {
		p.line(cell{carets, inkYellow})
	}
}
