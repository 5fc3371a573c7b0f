package codec

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"

	"github.com/ulikunitz/xz/lzma"
)

// ZipLZMA returns the codec for a zip's LZMA member (APPNOTE 5.8) that holds size bytes. A stream that marks its own
// end has the size -1.
func ZipLZMA(size int64) Codec {
	return func(src io.Reader, limits Limits) (io.ReadCloser, error) {
		var zipHeader [9]byte // version, length of the rest, properties, size of the dictionary
		if _, err := io.ReadFull(src, zipHeader[:]); err != nil {
			return nil, err
		}
		if binary.LittleEndian.Uint16(zipHeader[2:]) != 5 {
			return nil, errors.New("invalid LZMA header")
		}
		dictionary, err := limits.dictionary(int64(binary.LittleEndian.Uint32(zipHeader[5:])))
		if err != nil {
			return nil, err
		}
		header := binary.LittleEndian.AppendUint32([]byte{zipHeader[4]}, uint32(dictionary))
		header = binary.LittleEndian.AppendUint64(header, uint64(size))
		stream, err := lzma.NewReader(bufio.NewReader(io.MultiReader(bytes.NewReader(header), src)))
		return io.NopCloser(stream), err
	}
}

// dictionary returns how much to allocate for a stream that asks for a dictionary of the given size.
func (l Limits) dictionary(size int64) (int, error) {
	if l.Needed < size/2 {
		size = 2 * l.Needed // the decoder runs ahead of its reader
	}
	if size > min(l.Memory, 1<<31-1) {
		return 0, ErrMemory
	}
	// Clearing a dictionary is quick, but a few bytes of input can ask for it again and again.
	return int(max(size, lzma.MinDictCap)), l.Spend(size / 8)
}
