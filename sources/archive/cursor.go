package archive

import (
	"context"
	"io"
	"math"
	"slices"
)

// A cursor moves forward through an input or a stream. On an input it reads further ahead the longer it has gone
// without a long skip, so that it fetches dense parts in few steps and sparse ones in few bytes.
type cursor struct {
	ctx    context.Context
	in     *input    // nil for a stream
	stream io.Reader // nil for an input

	offset, end int64
	unread      []byte // the bytes at offset; they may belong to someone else
	buffer      []byte
	ahead       int64
	err         error
}

// cursor reads from offset up to end.
func (in *input) cursor(ctx context.Context, offset, end int64) *cursor {
	c := &cursor{ctx: ctx, in: in, offset: offset, end: min(end, in.size), ahead: in.pace.minAhead}
	c.use(in.keptFrom(offset))
	return c
}

func streamCursor(ctx context.Context, stream io.Reader) *cursor {
	return &cursor{ctx: ctx, stream: stream, end: math.MaxInt64, ahead: 32 << 10}
}

// use offers c the bytes at its offset.
func (c *cursor) use(data []byte) {
	if len(data) > len(c.unread) {
		c.unread = data
		c.stopAt(c.end)
	}
}

// stopAt moves the end closer.
func (c *cursor) stopAt(end int64) {
	c.end = max(c.offset, min(c.end, end))
	c.unread = c.unread[:min(int64(len(c.unread)), c.end-c.offset)]
}

// peek returns the next n bytes, or fewer and an error. They are valid until the next call.
func (c *cursor) peek(n int) ([]byte, error) {
	for len(c.unread) < n {
		if c.err != nil {
			return c.unread, c.err
		}
		c.err = c.fill(n)
	}
	return c.unread[:n], nil
}

// take is like peek, and moves past the bytes, which must exist.
func (c *cursor) take(n int) ([]byte, error) {
	data, err := c.peek(n)
	if err != nil {
		return nil, needMore(err)
	}
	c.advance(n)
	return data, nil
}

// advance moves past bytes that have been peeked at.
func (c *cursor) advance(n int) {
	c.unread = c.unread[n:]
	c.offset += int64(n)
}

func (c *cursor) fill(need int) error {
	if err := c.ctx.Err(); err != nil {
		return err
	}
	have := len(c.unread)
	size := int(min(max(int64(need), c.ahead), c.end-c.offset))
	if size <= have {
		return io.EOF
	}
	if c.in == nil {
		return c.fillFromStream(size)
	}
	if cap(c.buffer) < size {
		c.buffer = make([]byte, size)
	}
	c.unread = append(c.buffer[:0], c.unread...)
	if err := c.in.fetch(c.ctx, c.buffer[have:size], c.offset+int64(have)); err != nil {
		return err
	}
	c.unread = c.buffer[:size]
	c.ahead = min(2*c.ahead, c.in.pace.maxAhead)
	return nil
}

// fillFromStream keeps the unread bytes at the end of the buffer, and a tar's record of read ones before them.
func (c *cursor) fillFromStream(size int) error {
	have := len(c.unread)
	if cap(c.buffer)-len(c.buffer) < size-have {
		kept := c.buffer[max(0, len(c.buffer)-have-recordSize):]
		c.buffer = slices.Grow(append(c.buffer[:0], kept...), size+int(c.ahead))
	}
	n, err := c.stream.Read(c.buffer[len(c.buffer):cap(c.buffer)])
	c.buffer = c.buffer[:len(c.buffer)+n]
	c.unread = c.buffer[len(c.buffer)-have-n:]
	return err
}

// lastRecord returns the recordSize bytes before the cursor, which must be that far in.
func (c *cursor) lastRecord() ([]byte, error) {
	if c.in != nil {
		return c.in.bytes(c.ctx, c.offset-recordSize, recordSize)
	}
	read := c.buffer[:len(c.buffer)-len(c.unread)]
	return read[len(read)-recordSize:], nil
}

// skip moves past n bytes, which must exist.
func (c *cursor) skip(n int64) error {
	for n > int64(len(c.unread)) {
		n -= int64(len(c.unread))
		c.advance(len(c.unread))
		if c.in != nil {
			return c.jump(n)
		}
		if _, err := c.peek(1); err != nil {
			return needMore(err)
		}
	}
	c.advance(int(n))
	return nil
}

func (c *cursor) jump(n int64) error {
	if n > c.end-c.offset {
		c.offset = c.end
		return errCutOff
	}
	if n > c.in.pace.near {
		c.ahead = c.in.pace.minAhead
	}
	c.offset += n
	return nil
}

func (c *cursor) Read(p []byte) (int, error) {
	if _, err := c.peek(1); err != nil {
		return 0, err
	}
	n := copy(p, c.unread)
	c.advance(n)
	return n, nil
}

// rangeEnd returns where a range ends in an object of the given size.
func rangeEnd(offset, length, size int64) int64 {
	if length < 0 || length > size-offset {
		return size
	}
	return offset + length
}
