package sink

import (
	"io"
	"strings"

	"github.com/bulksniff/bulksniff/scanner"
)

// CSV writes a header and then one record for each row. No cell becomes a formula in a spreadsheet, and a [Reader]
// gets every row back without loss.
type CSV struct{ out rowBuffer }

// CSVOptions adjusts a [CSV].
type CSVOptions struct {
	// NoHeader leaves out the header, for appending to a file that has one.
	NoHeader bool
}

// NewCSV returns a sink that writes to w. A flush writes the header even if there is no row.
func NewCSV(w io.Writer, opts CSVOptions) *CSV {
	s := &CSV{out: rowBuffer{w: w}}
	if !opts.NoHeader {
		s.record(func(c *column) string { return c.name })
	}
	return s
}

// Write adds one row.
func (s *CSV) Write(r scanner.Result) error {
	s.record(func(c *column) string { return c.write(&r) })
	return s.out.endRow()
}

// Flush writes the buffered rows.
func (s *CSV) Flush() error { return s.out.flush() }

// record also quotes semicolons and tabs, which encoding/csv does not, and on which spreadsheets split.
func (s *CSV) record(cellOf func(*column) string) {
	b := s.out.rows
	for i := range columns {
		cell := cellOf(&columns[i])
		if strings.ContainsAny(cell, ",;\"\t\n") || strings.HasSuffix(cell, " ") {
			b = append(append(append(b, '"'), strings.ReplaceAll(cell, `"`, `""`)...), '"')
		} else {
			b = append(b, cell...)
		}
		b = append(b, ',')
	}
	b[len(b)-1] = '\n'
	s.out.rows = b
}
