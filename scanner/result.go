package scanner

import (
	"time"

	"github.com/bulksniff/bulksniff/sniff/verdict"
	"github.com/bulksniff/bulksniff/sources"
)

// A Result is the row for one object. Its strings hold raw bytes from the store, which need not be valid UTF-8.
type Result struct {
	URI string
	// Member lists the names that lead to an archive's member. URI is then the outermost archive.
	Member []string
	// Size is -1 if it is unknown.
	Size         int64
	Modified     time.Time
	ETag         string
	VersionID    string
	StorageClass string
	Endpoint     string
	// Noncurrent says that a newer version hides this one, which can still be fetched by its VersionID.
	Noncurrent bool

	// Verdict says nothing when Error is set: check Error before taking a result for clean.
	verdict.Verdict

	// Skipped says why the bytes were left unread on purpose. The verdict is then from the metadata alone.
	Skipped sources.SkipReason
	Error   *Failure
}

// A Failure says why an object could not be read.
type Failure struct {
	Code    sources.Code
	Message string
}

// A Sink receives the rows of a scan, from one goroutine at a time. An error from it stops the scan.
type Sink interface {
	Write(Result) error
}

// SinkFunc makes a [Sink] of a function.
type SinkFunc func(Result) error

// Write calls f.
func (f SinkFunc) Write(r Result) error { return f(r) }

// A Flusher is a [Sink] that buffers. A scan flushes it several times a second and at its end.
type Flusher interface {
	Sink
	Flush() error
}

// A Baseline knows the findings and errors that have been seen before.
type Baseline interface {
	// Has reports whether all the findings of r, or its error, are known for the same content. It is called from
	// one goroutine at a time.
	Has(r Result) (bool, error)
}
