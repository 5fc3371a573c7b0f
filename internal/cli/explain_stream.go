package cli

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math"

	"github.com/bulksniff/bulksniff/sources"
)

// A streamOpener reads a stream only as far as it is asked to, and keeps what it has read for the next request.
type streamOpener struct {
	stream *io.PipeReader
	seen   bytes.Buffer
}

// newStreamOpener puts a pipe in between, since a read of a silent stdin cannot be cancelled.
func newStreamOpener(ctx context.Context, stream io.Reader) *streamOpener {
	out, in := io.Pipe()
	stop := context.AfterFunc(ctx, func() { in.CloseWithError(context.Cause(ctx)) })
	go func() {
		defer stop()
		_, err := io.Copy(in, stream)
		in.CloseWithError(err)
	}()
	return &streamOpener{stream: out}
}

func (s *streamOpener) Open(_ context.Context, offset, length int64) (sources.Content, error) {
	if length < 0 {
		length = math.MaxInt64 - offset
	}
	return sources.Content{Body: io.NopCloser(io.NewSectionReader(s, offset, length))}, nil
}

func (s *streamOpener) ReadAt(p []byte, offset int64) (int, error) {
	if missing := offset + int64(len(p)) - int64(s.seen.Len()); missing > 0 {
		if _, err := io.CopyN(&s.seen, s.stream, missing); err != nil && !errors.Is(err, io.EOF) {
			return 0, err
		}
	}
	return bytes.NewReader(s.seen.Bytes()).ReadAt(p, offset)
}
