package coding

import (
	"bufio"
	"compress/flate"
	"encoding/binary"
	"errors"
	"io"
	"strings"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"
)

// ErrTrailing reports bytes after the end of a compressed stream. Clients differ on what they make of them.
var ErrTrailing = errors.New("more data follows the compressed stream")

var errSignature = errors.New("the bytes are not in the coding that is named")

// zstdWindow is the largest window that RFC 9659 allows over HTTP.
const zstdWindow = 8 << 20

// A decoder undoes one coding. Like browsers, it checks no gzip or zlib checksum before it hands bytes on.
type decoder struct {
	coding Coding
	in     *bufio.Reader
	out    io.Reader // nil until the header is read
	err    error
	// signed says that the input began with the coding's signature.
	signed bool
	// trailer is the length of the checksums after a deflate stream.
	trailer int

	flate  io.ReadCloser
	brotli *brotli.Reader
	zstd   *zstd.Decoder
}

var decoders [Zstd + 1]sync.Pool

func newDecoder(c Coding, r io.Reader) *decoder {
	d, ok := decoders[c].Get().(*decoder)
	if !ok {
		d = &decoder{coding: c, in: bufio.NewReader(nil)}
	}
	d.in.Reset(r)
	d.out, d.err, d.signed, d.trailer = nil, nil, false, 0
	return d
}

func (d *decoder) release() {
	d.in.Reset(nil)
	decoders[d.coding].Put(d)
}

func (d *decoder) Read(p []byte) (n int, err error) {
	if d.out == nil && d.err == nil {
		if d.err = d.start(); errors.Is(d.err, io.EOF) {
			d.err = io.ErrUnexpectedEOF
		}
	}
	if d.err != nil {
		return 0, d.err
	}
	if n, d.err = d.out.Read(p); errors.Is(d.err, io.EOF) {
		d.err = d.finish()
	}
	return n, d.err
}

func (d *decoder) start() error {
	head, err := d.in.Peek(4)
	switch d.coding {
	case Gzip:
		if !strings.HasPrefix(gzipMagic, string(head[:min(len(head), len(gzipMagic))])) {
			return errSignature
		}
		d.signed, d.trailer = len(head) >= len(gzipMagic), 8
		if err := skipGzipHeader(d.in); err != nil {
			return err
		}
		return d.startFlate()
	case Deflate:
		if d.signed = isZlib(head); d.signed {
			d.trailer = 4
			_, _ = d.in.Discard(2) // they were just peeked
		}
		return d.startFlate()
	case Brotli:
		if d.brotli == nil {
			d.brotli = brotli.NewReader(nil)
		}
		d.out = d.brotli
		return d.brotli.Reset(d.in)
	default:
		if err != nil {
			return err
		}
		if d.signed = isZstd(head); !d.signed {
			return errSignature
		}
		return d.startZstd()
	}
}

func (d *decoder) startFlate() error {
	if d.flate == nil {
		d.flate = flate.NewReader(d.in)
	}
	d.out = d.flate
	return d.flate.(flate.Resetter).Reset(d.in, nil)
}

func (d *decoder) startZstd() (err error) {
	if d.zstd == nil {
		// With a concurrency of one it starts no goroutine, so the pool may drop it unclosed.
		d.zstd, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderLowmem(true),
			zstd.WithDecoderMaxWindow(zstdWindow), zstd.WithDecoderMaxMemory(zstdWindow))
		if err != nil {
			return err
		}
	}
	d.out = d.zstd
	return d.zstd.Reset(d.in)
}

// finish returns io.EOF if the input ends where the stream does.
func (d *decoder) finish() error {
	if _, err := d.in.Discard(d.trailer + 1); err != nil {
		return err
	}
	return ErrTrailing
}

// skipGzipHeader reads the header of RFC 1952. Package gzip refuses long names and wrong header checksums, which
// browsers accept, so a page could hide behind one.
func skipGzipHeader(in *bufio.Reader) error {
	const hasChecksum, hasExtra, hasName, hasComment = 2, 4, 8, 16
	head, err := in.Peek(10)
	if err != nil {
		return err
	}
	flags := head[3]
	_, err = in.Discard(10)
	if err == nil && flags&hasExtra != 0 {
		if head, err = in.Peek(2); err == nil {
			_, err = in.Discard(2 + int(binary.LittleEndian.Uint16(head)))
		}
	}
	for _, field := range [...]byte{hasName, hasComment} {
		for c := flags & field; c != 0 && err == nil; {
			c, err = in.ReadByte()
		}
	}
	if err == nil && flags&hasChecksum != 0 {
		_, err = in.Discard(2)
	}
	return err
}
