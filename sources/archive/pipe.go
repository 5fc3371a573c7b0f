package archive

import (
	"context"
	"io"
)

// A pipe reads a stream that may stall for ever, such as standard input, and gives up when its context ends.
type pipe struct {
	ctx    context.Context
	src    io.Reader
	budget *budget
	buffer []byte
}

func (p *pipe) Read(b []byte) (int, error) {
	if err := p.ctx.Err(); err != nil {
		return 0, err
	}
	var (
		n    int
		err  error
		done = make(chan struct{})
	)
	go func() { // into p.buffer, since b goes back to the caller if this read is given up
		defer close(done)
		n, err = p.src.Read(p.buffer[:min(len(b), len(p.buffer))])
	}()
	select {
	case <-done:
		p.budget.size.Add(int64(n))
		return copy(b, p.buffer[:n]), err
	case <-p.ctx.Done():
		return 0, p.ctx.Err()
	}
}
