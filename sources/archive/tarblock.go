package archive

import (
	"bytes"
	"encoding/binary"
	"math"
)

const (
	blockSize = 512
	// recordSize is how much most tars write at once.
	recordSize = 20 * blockSize
)

// A block is the unit of a tar. Its methods read it as a header.
type block [blockSize]byte

func (b *block) isZero() bool { return *b == block{} }

func (b *block) kind() byte { return b[156] }

func (b *block) size() (int64, bool) {
	n, ok := tarNumber(b[124:136])
	return n, ok && n >= 0 && n < math.MaxInt64-blockSize
}

func (b *block) modified() (int64, bool) { return tarNumber(b[136:148]) }

func (b *block) name() string {
	name, prefix := cString(b[:100]), b[345:500]
	switch {
	case string(b[257:263]) != "ustar\x00":
		return string(name)
	case string(b[508:]) == "tar\x00": // star keeps times at the end of the prefix
		prefix = prefix[:131]
	}
	if prefix = cString(prefix); len(prefix) == 0 {
		return string(name)
	}
	return string(prefix) + "/" + string(name)
}

func hasTarMagic(b []byte) bool {
	return len(b) >= 265 && (string(b[257:265]) == "ustar\x0000" || string(b[257:265]) == "ustar  \x00")
}

// isHeader reports whether the checksum is right. It is the sum of the bytes, with spaces in its own place.
func (b *block) isHeader() bool {
	stored, ok := tarNumber(b[148:156])
	if !ok || stored == 0 {
		return false
	}
	const evenBytes = 0x00ff00ff00ff00ff
	var lanes uint64 // four sums of 128 bytes each
	for i := 0; i < blockSize; i += 8 {
		word := binary.LittleEndian.Uint64(b[i:])
		lanes += word&evenBytes + word>>8&evenBytes
	}
	sum := int64(lanes&0xffff + lanes>>16&0xffff + lanes>>32&0xffff + lanes>>48)
	for _, c := range b[148:156] {
		sum += ' ' - int64(c)
	}
	if sum == stored {
		return true
	}
	for _, c := range b { // some old tars add signed bytes
		sum -= int64(c) >> 7 << 8
	}
	return sum == stored
}

// tarNumber reads a field that is octal, or big-endian binary if its top bit is set.
func tarNumber(field []byte) (n int64, ok bool) {
	if field[0]&0x80 != 0 {
		n = int64(int8(field[0]<<1) >> 1)
		for _, c := range field[1:] {
			if n<<8>>8 != n {
				return 0, false
			}
			n = n<<8 | int64(c)
		}
		return n, true
	}
	for len(field) > 0 && (field[0] == ' ' || field[0] == 0) {
		field = field[1:]
	}
	for _, c := range field {
		if c == ' ' || c == 0 {
			break
		}
		if c < '0' || c > '7' {
			return 0, false
		}
		n = n<<3 | int64(c-'0')
	}
	return n, true
}

func cString(b []byte) []byte {
	b, _, _ = bytes.Cut(b, []byte{0})
	return b
}

// padded rounds a size up to whole blocks.
func padded(size int64) int64 { return (size + blockSize - 1) &^ (blockSize - 1) }
