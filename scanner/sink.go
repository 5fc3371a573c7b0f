package scanner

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

// A Rewinder is a [Sink] that can take rows back, so that a resumed scan writes none twice.
type Rewinder interface {
	Sink
	// Mark makes the rows so far durable, and describes their end in valid UTF-8.
	Mark() (string, error)
	// Rewind drops the rows after a mark, which may come from an earlier process. It is called before any Write, and
	// fails if the rows before the mark are no longer there.
	Rewind(mark string) error
}
