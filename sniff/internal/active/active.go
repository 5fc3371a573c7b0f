// Package active looks for content that can run script in a document.
package active

import (
	"io"

	"github.com/bulksniff/bulksniff/sniff/internal/browser"
)

// A Status says what a look at a document found.
type Status uint8

// The statuses.
const (
	// Uncleared: nothing active was seen, but not everything is known to be inert.
	Uncleared Status = iota
	// Active: content that can run script was seen.
	Active
	// Cleared: all of the document was read, and everything in it is known to be inert.
	Cleared
)

// A Report is the result of [Inspect].
type Report struct {
	Status Status
	// What is a noun phrase for the active content, or for what kept the document from being cleared.
	What string
	// Bytes counts the stored bytes that were read, and Whole says that they were all of the object.
	Bytes int64
	Whole bool
}

// Seen returns a noun phrase for the first active content in the start of a response, or "".
func Seen(r browser.Response, outcomes *browser.Outcomes) string { return "" }

// Inspect reads a stored body from its first byte, up to limit bytes.
func Inspect(r browser.Response, outcomes *browser.Outcomes, stored io.Reader, limit int64) (Report, error) {
	return Report{What: "markup that was not inspected"}, nil
}
