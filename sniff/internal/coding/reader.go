package coding

import (
	"errors"
	"io"
	"slices"
)

// ErrLimit reports a body that decodes to more than a [Reader] allows.
var ErrLimit = errors.New("the decoded body is over the limit")

var errDepth = errors.New("too many codings are stacked")

// A Reader decodes a whole body as it streams past.
type Reader struct {
	io.Reader
	layers []*decoder
}

// NewReader undoes the codings of list, last first, and passes over [Unknown] ones. Reading fails with [ErrLimit] once
// any layer has yielded more than limit bytes, and fails at the end of a stream on which engines may differ.
func NewReader(stored io.Reader, list []Coding, limit int64) *Reader {
	list = Known(list)
	if len(list) > MaxLayers {
		return &Reader{Reader: &limited{err: errDepth}}
	}
	r := &Reader{Reader: stored}
	for _, c := range slices.Backward(list) {
		d := newDecoder(c, r.Reader)
		r.layers = append(r.layers, d)
		r.Reader = &limited{r: d, left: limit}
	}
	return r
}

// Close hands the decoders back for reuse. It does not close the stored body.
func (r *Reader) Close() error {
	for _, d := range r.layers {
		d.release()
	}
	*r = Reader{Reader: &limited{err: io.ErrClosedPipe}}
	return nil
}

// limited differs from io.LimitedReader in that the limit never passes for the end of the body.
type limited struct {
	r    io.Reader
	left int64
	err  error
}

func (l *limited) Read(p []byte) (n int, err error) {
	if l.err != nil {
		return 0, l.err
	}
	if n, l.err = l.r.Read(p); int64(n) > l.left {
		n, l.err = int(l.left), ErrLimit
	}
	l.left -= int64(n)
	return n, l.err
}
