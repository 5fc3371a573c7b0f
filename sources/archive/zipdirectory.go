package archive

import (
	"context"
	"iter"
	"slices"

	"github.com/bulksniff/bulksniff/internal/text"
	"github.com/bulksniff/bulksniff/sources"
)

const (
	// maxKeptDirectory is the size up to which a directory is fetched once. A larger one is streamed for each pass.
	maxKeptDirectory = 1 << 20
	// maxUnordered bounds the memory for a directory that is out of order at 64 MiB.
	maxUnordered = 8 << 20
)

var errOverlap = fault(sources.CodeLimit, "members of the zip overlap, as in a zip bomb, so the rest was not read")

// A directory is the list at the end of a zip.
type directory struct {
	in         *input
	start, end int64
	prefix     int64 // to add to each offset

	// What survey finds:
	first    int64   // the lowest offset of an entry
	offsets  []int64 // all of them, sorted; nil if the directory has them in that order
	document bool    // an entry marks the zip as a document
	classes  bool    // an entry is a Java class
	heavy    bool    // an entry needs a decoder that takes megabytes
}

// headers yields the entries as they are stored.
func (d *directory) headers(ctx context.Context) iter.Seq2[centralHeader, error] {
	return func(yield func(centralHeader, error) bool) {
		c := d.in.cursor(ctx, d.start, d.end)
		c.ahead = d.in.pace.maxAhead
		for {
			h, err := takeCentral(c)
			if atEnd(err) || !yield(h, err) || err != nil {
				return
			}
		}
	}
}

// survey reads the directory through, to learn how the entries lie. With that each can be given a stretch of the file
// of its own, which shows both overlaps and entries that are left out.
func (d *directory) survey(ctx context.Context) error {
	d.first = d.start
	count, last, ordered := 0, int64(-1), true
	for h, err := range d.headers(ctx) {
		if isCorrupt(err) {
			return errDirectory
		} else if err != nil {
			return err
		}
		e := h.entry()
		offset := e.offset + d.prefix
		if offset < 0 || offset >= d.start {
			return errDirectory
		}
		count, last, ordered = count+1, offset, ordered && offset >= last
		d.first = min(d.first, offset)
		d.document = d.document || marksDocument(h.name())
		d.classes = d.classes || hasExtension(e.rawName, ".class")
		d.heavy = d.heavy || e.method > methodDeflate64
	}
	if ordered {
		return nil
	}
	if count > maxUnordered {
		return fault(sources.CodeLimit, "the zip has more than %s members, and lists them out of order", text.Number(maxUnordered))
	}
	d.offsets = make([]int64, 0, count)
	for h, err := range d.headers(ctx) {
		if err != nil {
			return err
		}
		d.offsets = append(d.offsets, h.entry().offset+d.prefix)
	}
	slices.Sort(d.offsets)
	return nil
}

// each calls add for every entry, with its offset and limit set.
func (d *directory) each(ctx context.Context, add func(zipEntry) error) error {
	// bound passes e on. The entry after it in the directory is at next.
	bound := func(e zipEntry, next int64) error {
		if e.limit = next; d.offsets != nil {
			e.limit = d.start
			if i, _ := slices.BinarySearch(d.offsets, e.offset); i+1 < len(d.offsets) {
				e.limit = d.offsets[i+1]
			}
		}
		if e.offset+localSize+e.packedSize > e.limit {
			return errOverlap
		}
		return add(e)
	}
	var previous zipEntry
	started := false
	for h, err := range d.headers(ctx) {
		if err != nil {
			return err
		}
		e := h.entry()
		e.offset += d.prefix
		if started {
			if err := bound(previous, e.offset); err != nil {
				return err
			}
		}
		previous, started = e, true
	}
	if !started {
		return nil
	}
	return bound(previous, d.start)
}
