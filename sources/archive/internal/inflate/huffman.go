package inflate

import "math/bits"

const (
	maxCodeBits = 15
	maxSymbols  = 288
	tableBits   = 9
)

// A huffman is a canonical prefix code (RFC 1951, 3.2.2).
type huffman struct {
	// table maps the next tableBits of input to symbol<<4 | length, or to zero if the code is longer.
	table [1 << tableBits]uint16
	// count holds the number of codes of each length, and symbols their symbols in the order of the codes.
	count   [maxCodeBits + 1]uint16
	symbols [maxSymbols]uint16
}

// build sets h to the code with the given lengths, and reports whether there is one.
func (h *huffman) build(lengths []uint8) bool {
	clear(h.count[:])
	for _, n := range lengths {
		h.count[n&maxCodeBits]++
	}
	var index, code [maxCodeBits + 2]uint16
	unused := 1
	for n := 1; n <= maxCodeBits; n++ {
		if unused = unused<<1 - int(h.count[n]); unused < 0 {
			return false
		}
		index[n+1] = index[n] + h.count[n]
		code[n+1] = (code[n] + h.count[n]) << 1
	}
	clear(h.table[:])
	for symbol, n := range lengths {
		if n == 0 {
			continue
		}
		h.symbols[index[n]] = uint16(symbol)
		index[n]++
		if n <= tableBits {
			for i := int(bits.Reverse16(code[n]) >> (16 - n)); i < len(h.table); i += 1 << n {
				h.table[i] = uint16(symbol)<<4 | uint16(n)
			}
			code[n]++
		}
	}
	return true
}

// search finds a code that is too long for the table. It returns what the table would hold, or zero if no code fits.
func (h *huffman) search(input uint64) uint16 {
	code, first, index := 0, 0, 0
	for n := 1; n <= maxCodeBits; n++ {
		code |= int(input & 1)
		input >>= 1
		count := int(h.count[n])
		if code-first < count {
			return h.symbols[index+code-first]<<4 | uint16(n)
		}
		index += count
		first = (first + count) << 1
		code <<= 1
	}
	return 0
}

// The codes of a block that brings none of its own (RFC 1951, 3.2.6).
var fixedLiterals, fixedDistances = func() (literals, distances huffman) {
	var lengths [maxSymbols]uint8
	for i := range lengths {
		switch {
		case i < 144 || i >= 280:
			lengths[i] = 8
		case i < 256:
			lengths[i] = 9
		default:
			lengths[i] = 7
		}
	}
	literals.build(lengths[:])
	for i := range 32 {
		lengths[i] = 5
	}
	distances.build(lengths[:32])
	return literals, distances
}()
