package format

// A Range is a part of an object.
type Range struct{ Offset, Length int64 }

const (
	// furtherLength holds the directory of a zip with several hundred members, or a long licence before a root element.
	furtherLength = 64 << 10
	// oleLength holds 32 directory entries.
	oleLength = 4 << 10
)

// Further returns the one further range that may settle what head leaves open. The size is -1 if it is unknown.
func (d Detection) Further(head []byte, size int64) (r Range, ok bool) {
	switch {
	case int64(len(head)) == size:
	case d.Format.Is(Zip) && (d.Format == Zip || d.Certainty < Certain) && size > 0:
		r = Range{max(size-furtherLength, 0), furtherLength}
	case d.Format.Is(OLE) && d.Certainty < Certain:
		if offset, _, ok := oleDirectory(head); ok {
			r = Range{offset, oleLength}
		}
	case d.Format == mp3 && id3Length(head) > 0 && d.Certainty < Certain:
		r = Range{int64(id3Length(head)), oleLength}
	case d.unfinished:
		r = Range{0, furtherLength}
	}
	if size >= 0 {
		r.Length = min(r.Length, size-r.Offset)
	}
	return r, r.Length > 0
}

// Settle returns what is known after reading the range that [Detection.Further] asked for.
func (d Detection) Settle(further []byte) Detection {
	var better Detection
	switch {
	case d.Format.Is(Zip):
		better = detectZipDirectory(further)
	case d.Format.Is(OLE):
		better = detectOLEDirectory(further)
	case d.Format == mp3:
		better = detectTagged(further)
	default:
		better = Detect(further, false)
	}
	if better.Format == nil || better.Format != d.Format && d.Format.Is(better.Format) {
		return d
	}
	return better
}
