package inflate

import (
	"encoding/binary"
	"io"
)

// A bitReader reads the least significant bit of each byte first. After a failure it gives zeros, so callers need to
// look at err only before they use what they have read.
type bitReader struct {
	src    io.Reader
	srcErr error // what src last said; it matters only once the bits run out
	err    error
	bits   uint64
	count  uint
	unread []byte
	buffer [4096]byte
}

func (b *bitReader) reset(src io.Reader) {
	b.src, b.srcErr, b.err, b.bits, b.count, b.unread = src, nil, nil, 0, 0, nil
}

func (b *bitReader) fail(err error) {
	if b.err == nil {
		b.err = err
	}
}

// refill tops bits up to 56 or more, if the input has them.
func (b *bitReader) refill() {
	if len(b.unread) >= 8 {
		b.bits |= binary.LittleEndian.Uint64(b.unread) << b.count
		b.unread = b.unread[(63-b.count)>>3:]
		b.count |= 56
		return
	}
	for b.count < 56 {
		for len(b.unread) == 0 {
			if b.srcErr != nil {
				return
			}
			var n int
			n, b.srcErr = b.src.Read(b.buffer[:])
			b.unread = b.buffer[:n]
		}
		b.bits |= uint64(b.unread[0]) << b.count
		b.unread = b.unread[1:]
		b.count += 8
	}
}

func (b *bitReader) starve() {
	if b.srcErr == io.EOF { //nolint:errorlint // a failure that wraps io.EOF is no end of input
		b.fail(io.ErrUnexpectedEOF)
	}
	b.fail(b.srcErr)
}

// take reads a number of n bits, where n is at most 16.
func (b *bitReader) take(n uint) int {
	if b.count < n {
		if b.refill(); b.count < n {
			b.starve()
			return 0
		}
	}
	value := int(b.bits & (1<<n - 1))
	b.bits >>= n
	b.count -= n
	return value
}

// symbol reads one code of h.
func (b *bitReader) symbol(h *huffman) int {
	if b.count < maxCodeBits {
		b.refill()
	}
	entry := h.table[b.bits&(1<<tableBits-1)]
	if entry == 0 {
		entry = h.search(b.bits)
	}
	n := uint(entry & 15)
	if n == 0 || n > b.count {
		if b.count < maxCodeBits {
			b.starve()
		}
		b.fail(ErrCorrupt)
		return 0
	}
	b.bits >>= n
	b.count -= n
	return int(entry >> 4)
}
