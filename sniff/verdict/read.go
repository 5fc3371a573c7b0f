package verdict

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/bulksniff/bulksniff/sniff/internal/coding"
)

// firstStep is enough for any gzip, deflate or brotli header but a padded one.
const firstStep = 8 << 10

// readOn lengthens the stored prefix, in two steps at most.
func (o *object) readOn() (grew bool, err error) {
	have, want := int64(len(o.body.Stored)), int64(coding.MaxInput)
	if o.Open == nil || o.body.Whole || have >= want {
		return false, nil
	}
	if have < firstStep && coding.Detect(o.body.Stored) != coding.Zstd {
		want = firstStep
	}
	more, err := o.readRange(have, want-have)
	if err != nil {
		return false, err
	}
	stored := slices.Concat(o.body.Stored, more)
	o.body = coding.Body{Stored: stored, Whole: int64(len(stored)) < want || want == o.Size, Limit: o.body.Limit}
	return true, nil
}

// readRange returns fewer bytes than were asked for only at the object's end.
func (o *object) readRange(offset, length int64) ([]byte, error) {
	r := &rangeReader{o: o, offset: offset, end: offset + length}
	defer r.Close()
	b, err := io.ReadAll(r)
	if err != nil && !errors.Is(err, errEndOfRange) {
		return nil, err
	}
	return b, nil
}

// errEndOfRange keeps the end of a range from passing for the end of the object.
var errEndOfRange = errors.New("the range ends before the object does")

// A rangeReader opens a range of the object when it is first read. It gives [io.EOF] only at the object's true end.
type rangeReader struct {
	o           *object
	offset, end int64
	body        io.ReadCloser
}

func (r *rangeReader) Read(p []byte) (n int, err error) {
	size := r.o.Size
	switch {
	case r.o.body.Whole && r.offset >= int64(len(r.o.body.Stored)), size >= 0 && r.offset >= size:
		return 0, io.EOF
	case r.offset >= r.end || r.o.Open == nil:
		return 0, errEndOfRange
	case size >= 0:
		r.end = min(r.end, size)
	}
	if r.body == nil {
		body, err := r.o.Open(r.offset, r.end-r.offset)
		if err != nil {
			return 0, fmt.Errorf("reading on from byte %d: %w", r.offset, err)
		}
		r.body = body
	}
	// Filling p keeps the point at which a deep read stops from depending on how the network cuts the bytes up.
	for p = p[:min(int64(len(p)), r.end-r.offset)]; n < len(p) && err == nil; {
		var more int
		more, err = r.body.Read(p[n:])
		n += more
	}
	r.offset += int64(n)
	switch {
	case err == nil || err == io.EOF && r.offset == r.end:
		return n, nil
	case err == io.EOF && size < 0:
		return n, io.EOF
	case err == io.EOF:
		err = io.ErrUnexpectedEOF
	}
	return n, fmt.Errorf("reading on from byte %d: %w", r.offset, err)
}

func (r *rangeReader) Close() error {
	if r.body == nil {
		return nil
	}
	return r.body.Close()
}
