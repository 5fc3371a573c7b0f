package codec

import (
	"bufio"
	"errors"
	"io"
	"sync"

	"github.com/klauspost/compress/zstd"
)

// zstdReaders saves each member of a zip from allocating a window of megabytes.
var zstdReaders sync.Pool

type zstdReader struct {
	src    bufio.Reader
	stream *zstd.Decoder
	memory uint64
}

// Zstd decodes one or more Zstandard frames.
func Zstd(src io.Reader, limits Limits) (io.ReadCloser, error) {
	memory := uint64(max(limits.Memory, zstd.MinWindowSize))
	r, _ := zstdReaders.Get().(*zstdReader)
	if r == nil || r.memory != memory {
		// With a concurrency of one it starts no goroutine, and so needs no Close.
		stream, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderLowmem(true),
			zstd.WithDecoderMaxWindow(memory), zstd.WithDecoderMaxMemory(memory))
		if err != nil {
			return nil, err
		}
		r = &zstdReader{stream: stream, memory: memory}
	}
	r.src.Reset(src)
	return r, r.stream.Reset(&r.src)
}

func (r *zstdReader) Read(p []byte) (int, error) {
	n, err := r.stream.Read(p)
	switch {
	case errors.Is(err, zstd.ErrWindowSizeExceeded), errors.Is(err, zstd.ErrDecoderSizeExceeded):
		err = ErrMemory
	case errors.Is(err, zstd.ErrMagicMismatch):
		err = skipPadding(&r.src)
	}
	return n, err
}

func (r *zstdReader) Close() error {
	r.src.Reset(nil)
	err := r.stream.Reset(nil)
	zstdReaders.Put(r)
	return err
}
