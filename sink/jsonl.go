package sink

import (
	"io"

	"github.com/bulksniff/bulksniff/scanner"
)

// JSONL writes each row as a JSON object on a line of its own.
type JSONL struct{ out rowBuffer }

// NewJSONL returns a sink that writes to w.
func NewJSONL(w io.Writer) *JSONL { return &JSONL{out: rowBuffer{w: w}} }

// Write adds one row.
func (s *JSONL) Write(r scanner.Result) error {
	s.out.rows = append(r.AppendJSON(s.out.rows), '\n')
	return s.out.endRow()
}

// Flush writes the buffered rows.
func (s *JSONL) Flush() error { return s.out.flush() }
