package archive

import (
	"context"
	"io"
	"math"
	"slices"

	"github.com/bulksniff/bulksniff/sources"
)

// replayLimit is how much of a stream can be read again.
const replayLimit = 1 << 20

var errPassed = fault(sources.CodeReadFailed, "this part of a stream has passed, and cannot be read again")

// A replay opens ranges of a stream: any within its first MiB, and beyond that those that lie ahead. It reads no more
// of the stream than it is asked for.
type replay struct {
	stream io.Reader // nil once the stream has moved on to something else
	start  []byte
	offset int64 // of stream
	err    error
}

func (r *replay) Open(ctx context.Context, offset, length int64) (sources.Content, error) {
	if err := ctx.Err(); err != nil {
		return sources.Content{}, err
	}
	if r.stream == nil {
		return sources.Content{}, errPassed
	}
	return sources.Content{Body: &replayBody{ctx, r, offset, rangeEnd(offset, length, math.MaxInt64)}}, nil
}

func (r *replay) readAt(ctx context.Context, p []byte, offset int64) (int, error) {
	for {
		if err := ctx.Err(); err != nil {
			return 0, err
		}
		switch {
		case offset < int64(len(r.start)):
			return copy(p, r.start[offset:]), nil
		case offset < r.offset, r.stream == nil:
			return 0, errPassed
		case r.err != nil:
			return 0, r.err
		case r.offset < replayLimit:
			want := int(min(min(offset, replayLimit)+int64(len(p)), replayLimit) - r.offset)
			r.start = slices.Grow(r.start, want)
			n := r.pull(r.start[r.offset:][:want])
			r.start = r.start[:len(r.start)+n]
		case offset > r.offset:
			r.pull(p[:min(int64(len(p)), offset-r.offset)])
		default:
			return r.pull(p), nil
		}
	}
}

func (r *replay) pull(p []byte) (n int) {
	n, r.err = r.stream.Read(p)
	r.offset += int64(n)
	return n
}

type replayBody struct {
	ctx         context.Context
	replay      *replay
	offset, end int64
}

func (b *replayBody) Read(p []byte) (int, error) {
	if b.offset >= b.end {
		return 0, io.EOF
	}
	if len(p) == 0 {
		return 0, nil
	}
	n, err := b.replay.readAt(b.ctx, p[:min(int64(len(p)), b.end-b.offset)], b.offset)
	b.offset += int64(n)
	return n, err
}

func (*replayBody) Close() error { return nil }
