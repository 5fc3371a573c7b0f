package archive

import (
	"bytes"
	"io"

	"github.com/bulksniff/bulksniff/internal/text"
	"github.com/bulksniff/bulksniff/sources"
)

// maxSparseRuns bounds the memory for one map at 16 MiB.
const maxSparseRuns = 1 << 20

// A sparseMap says where the stored bytes of a file with holes belong.
type sparseMap struct {
	size    int64
	runs    []int64 // an offset and a length for each run of stored bytes
	invalid bool
	tooLong bool
}

// add appends the next number of the map, if it is a valid one.
func (m *sparseMap) add(n int64, valid bool) bool {
	switch {
	case !valid || n < 0:
		m.invalid = true
	case len(m.runs) == 2*maxSparseRuns:
		m.tooLong = true
	default:
		m.runs = append(m.runs, n)
	}
	return !m.invalid
}

// check returns an error unless the runs are in order, and account for the stored bytes.
func (m *sparseMap) check(stored int64) error {
	if m.tooLong {
		return fault(sources.CodeLimit, "a sparse file has more than %s parts", text.Number(maxSparseRuns))
	}
	valid, end := !m.invalid && len(m.runs)%2 == 0, int64(0)
	for i := 0; valid && i < len(m.runs); i += 2 {
		offset, length := m.runs[i], m.runs[i+1]
		valid = offset >= end && length <= m.size-offset
		end, stored = offset+length, stored-length
	}
	if !valid || stored != 0 {
		return corrupt("the map of a sparse file is damaged")
	}
	return nil
}

// readGNUSparse reads a map that begins in the header, and goes on in blocks of its own.
func (t *tarReader) readGNUSparse(header *block, stored int64) (*sparseMap, error) {
	size, ok := tarNumber(header[483:495])
	m := &sparseMap{size: max(size, 0), invalid: !ok || size < 0}
	for runs, more := header[386:482], header[482]; ; {
		for ; len(runs) > 0 && runs[0] != 0; runs = runs[24:] {
			m.add(tarNumber(runs[:12]))
			m.add(tarNumber(runs[12:24]))
		}
		if more == 0 {
			t.claim(stored)
			return m, nil
		}
		data, err := t.take(blockSize)
		if err != nil {
			return nil, err
		}
		runs, more = data[:504], data[504]
	}
}

// readPAXSparse returns the map of a file with PAX headers, or nil if it has no holes.
func (t *tarReader) readPAXSparse(ext *extension) (*sparseMap, error) {
	if !ext.sparseInData {
		return ext.sparse, nil
	}
	// The data begins with the number of runs and then the map, a number to a line.
	m := ext.sparseMap()
	for left := int64(-1); left != 0 && !m.invalid; {
		data, err := t.peek(int(min(21, t.dataEnd-t.offset)))
		if err != nil {
			return nil, needMore(err)
		}
		line, _, whole := bytes.Cut(data, []byte("\n"))
		n, ok := decimal(line)
		if m.invalid = !whole || !ok; m.invalid {
			return m, nil
		}
		t.advance(len(line) + 1)
		if left < 0 {
			left = 2 * n
		} else {
			m.add(n, true)
			left--
		}
	}
	return m, t.skip(padded(t.offset) - t.offset)
}

// A sparseReader puts the holes back between the stored bytes.
type sparseReader struct {
	sparseMap
	stored io.Reader
	budget *budget
	offset int64
}

func (r *sparseReader) Read(p []byte) (n int, err error) {
	for len(r.runs) > 0 && r.offset >= r.runs[0]+r.runs[1] {
		r.runs = r.runs[2:]
	}
	holeEnd := r.size
	if len(r.runs) > 0 {
		holeEnd = r.runs[0]
	}
	switch {
	case r.offset == r.size:
		return 0, io.EOF
	case r.offset < holeEnd:
		n = int(min(int64(len(p)), holeEnd-r.offset))
		clear(p[:n])
		err = r.budget.spend(int64(n))
	default:
		n, err = r.stored.Read(p[:min(int64(len(p)), r.runs[0]+r.runs[1]-r.offset)])
	}
	r.offset += int64(n)
	return n, err
}
