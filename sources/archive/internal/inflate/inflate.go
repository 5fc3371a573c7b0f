// Package inflate decodes Deflate (RFC 1951) and its variant Deflate64, no further than the caller reads.
//
// compress/flate knows no Deflate64, and decodes 32 KiB before it returns a first byte: twenty times what a scan needs
// of a zip's member.
package inflate

import (
	"errors"
	"io"
)

// ErrCorrupt says that the input is not a valid stream.
var ErrCorrupt = errors.New("invalid deflate data")

const (
	history    = 64 << 10 // the furthest that a match reaches back
	step       = 64 << 10 // the most that is decoded at once, apart from the rest of a match
	maxMatch   = 3 + 0xffff
	endOfBlock = 256
)

// A Reader decodes one stream after another. It is large, so it is worth reusing.
type Reader struct {
	in        bitReader
	deflate64 bool

	final               bool     // no block follows the current one
	stored              int      // bytes left in a stored block
	literals, distances *huffman // nil outside a compressed block
	dynamic             [2]huffman

	read, written int
	window        [history + step + maxMatch]byte
}

// Reset starts to decode src.
func (r *Reader) Reset(src io.Reader, deflate64 bool) {
	r.in.reset(src)
	r.deflate64, r.final, r.stored, r.literals, r.read, r.written = deflate64, false, 0, nil, 0, 0
}

// Read decodes len(p) bytes, or fewer.
func (r *Reader) Read(p []byte) (int, error) {
	if r.read == r.written {
		r.decode(len(p))
	}
	n := copy(p, r.window[r.read:r.written])
	r.read += n
	if n == 0 {
		return 0, r.in.err
	}
	return n, nil
}

// Surplus returns how many bytes have been taken from the source and not used.
func (r *Reader) Surplus() int { return len(r.in.unread) + int(r.in.count/8) }

func (r *Reader) decode(n int) {
	if r.written >= history+step {
		r.written = copy(r.window[:], r.window[r.written-history:r.written])
		r.read = r.written
	}
	goal := r.written + min(n, history+step-r.written)
	for r.written < goal && r.in.err == nil {
		switch {
		case r.literals != nil:
			r.decodeCompressed(goal)
		case r.stored > 0:
			r.copyStored(goal)
		case r.final:
			r.in.fail(io.EOF)
		default:
			r.startBlock()
		}
	}
}

func (r *Reader) startBlock() {
	r.final = r.in.take(1) == 1
	switch r.in.take(2) {
	case 0:
		r.in.take(r.in.count % 8)
		if r.stored = r.in.take(16); r.in.take(16) != r.stored^0xffff {
			r.in.fail(ErrCorrupt)
		}
	case 1:
		r.literals, r.distances = &fixedLiterals, &fixedDistances
	case 2:
		r.literals, r.distances = &r.dynamic[0], &r.dynamic[1]
		if !r.readCodes() {
			r.in.fail(ErrCorrupt)
		}
	default:
		r.in.fail(ErrCorrupt)
	}
}

var lengthOrder = [...]uint8{16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15}

// readCodes reads the codes at the start of a dynamic block (RFC 1951, 3.2.7), and reports whether they are valid.
func (r *Reader) readCodes() bool {
	literals := 257 + r.in.take(5)
	total := literals + 1 + r.in.take(5)
	var lengths [maxSymbols + 32]uint8
	for _, symbol := range lengthOrder[:4+r.in.take(4)] {
		lengths[symbol] = uint8(r.in.take(3))
	}
	lengthCode := r.literals // free until the lengths are read
	if !lengthCode.build(lengths[:len(lengthOrder)]) {
		return false
	}
	for i := 0; i < total; {
		length, repeat := uint8(0), 1
		switch symbol := r.in.symbol(lengthCode); symbol {
		case 16:
			if i == 0 {
				return false
			}
			length, repeat = lengths[i-1], 3+r.in.take(2)
		case 17:
			repeat = 3 + r.in.take(3)
		case 18:
			repeat = 11 + r.in.take(7)
		default:
			length = uint8(symbol)
		}
		if i+repeat > total {
			return false
		}
		for range repeat {
			lengths[i] = length
			i++
		}
	}
	return r.literals.build(lengths[:literals]) && r.distances.build(lengths[literals:total])
}

func (r *Reader) copyStored(goal int) {
	for r.stored > 0 && r.written < goal {
		n := 1
		if r.in.count == 0 && len(r.in.unread) > 0 {
			n = copy(r.window[r.written:min(goal, r.written+r.stored)], r.in.unread)
			r.in.unread, r.in.bits = r.in.unread[n:], 0
		} else if r.window[r.written] = byte(r.in.take(8)); r.in.err != nil {
			return
		}
		r.written += n
		r.stored -= n
	}
}

func (r *Reader) decodeCompressed(goal int) {
	for r.written < goal {
		symbol := r.in.symbol(r.literals)
		switch {
		case r.in.err != nil:
			return
		case symbol < endOfBlock:
			r.window[r.written] = byte(symbol)
			r.written++
		case symbol == endOfBlock:
			r.literals = nil
			return
		default:
			length := r.length(symbol - endOfBlock - 1)
			r.copyMatch(length, r.distance(r.in.symbol(r.distances)))
		}
	}
}

// length reads the rest of a match's length (RFC 1951, 3.2.5).
func (r *Reader) length(code int) int {
	switch {
	case code < 8:
		return 3 + code
	case code < 28:
		extra := uint(code>>2 - 1)
		return 3 + (4+code&3)<<extra + r.in.take(extra)
	case code > 28:
		r.in.fail(ErrCorrupt)
		return 0
	case r.deflate64:
		return 3 + r.in.take(16)
	}
	return 258
}

// distance reads the rest of a match's distance.
func (r *Reader) distance(code int) int {
	if code < 4 {
		return 1 + code
	}
	if code >= 30 && !r.deflate64 {
		r.in.fail(ErrCorrupt)
	}
	extra := uint(code>>1 - 1)
	return 1 + (2+code&1)<<extra + r.in.take(extra)
}

func (r *Reader) copyMatch(length, distance int) {
	if distance > r.written {
		r.in.fail(ErrCorrupt)
	}
	if r.in.err != nil {
		return
	}
	from, end := r.written-distance, r.written+length
	for r.written < end {
		r.written += copy(r.window[r.written:end], r.window[from:r.written])
	}
}
