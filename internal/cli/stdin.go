package cli

import (
	"context"
	"io"
)

// interruptible returns a reader that gives up when ctx ends. A read of a silent pipe cannot be cancelled, so its
// goroutine is left to end with the process.
func interruptible(ctx context.Context, r io.Reader) io.Reader {
	out, in := io.Pipe()
	context.AfterFunc(ctx, func() { in.CloseWithError(context.Cause(ctx)) })
	go func() {
		_, err := io.CopyBuffer(in, struct{ io.Reader }{r}, make([]byte, 256<<10)) // the wrapper hides WriteTo
		in.CloseWithError(err)
	}()
	return out
}
