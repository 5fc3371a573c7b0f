package format

import "strings"

var (
	doc, xls, ppt = listed(".doc"), listed(".xls"), listed(".ppt")
	outlook       = listed("application/vnd.ms-outlook")

	// oleClasses are keyed by the first field of the root's class ID.
	oleClasses = map[uint32]*Format{
		0x00020900: doc, 0x00020906: doc, 0x00020810: xls, 0x00020820: xls, 0x64818d10: ppt,
		0x00020d0b: outlook, 0x00021201: listed(".pub"), 0x00021a14: listed(".vsd"), 0x000c1084: listed(".msi"),
	}
	oleStreams = map[string]*Format{
		"WordDocument": doc, "Workbook": xls, "Book": xls, "PowerPoint Document": ppt,
		"__properties_version1.0": outlook, "Quill": listed(".pub"), "VisioDocument": listed(".vsd"),
	}
	// oleRecords are how each program's streams start. One of them often fills the first sector.
	oleRecords = []struct {
		prefix string
		format *Format
	}{
		{"\xec\xa5", doc}, {"\xdc\xa5", doc}, {"\x09\x08\x10\x00\x00\x06\x05\x00", xls}, {"\x09\x08\x08\x00\x00\x05\x05\x00", xls},
		{"\x0f\x00\xe8\x03", ppt}, {"\x00\x6e\x1e\xf0", ppt}, {"\xa0\x46\x1d\xf0", ppt}, {"\x40\x3d\x1a\xf0", ppt},
		{"\x60\x21\x1b\xf0", ppt},
	}
)

const oleEntrySize = 128

// oleDirectory returns where a compound file's directory starts, and the size of its sectors.
func oleDirectory(b []byte) (offset, sector int64, ok bool) {
	if len(b) < 52 || b[30] != 9 && b[30] != 12 {
		return 0, 0, false
	}
	sector = 1 << b[30]
	return (int64(le.Uint32(b[48:])) + 1) * sector, sector, true
}

// detectOLE tells the kind of a compound file, if its directory or a telling stream comes early.
func detectOLE(b []byte) Detection {
	offset, sector, ok := oleDirectory(b)
	if !ok {
		return likely(OLE)
	}
	if offset < int64(len(b)) {
		if d := detectOLEDirectory(b[offset:]); d.Format != OLE {
			return d
		}
	}
	for _, r := range oleRecords {
		if hasAt(b, int(sector), r.prefix) {
			return likely(r.format)
		}
	}
	return likely(OLE)
}

// detectOLEDirectory goes by the root's class, or else by the streams at the top level. Deeper ones belong to embedded
// documents.
func detectOLEDirectory(dir []byte) Detection {
	const left, right, child, class = 68, 72, 76, 80
	if len(dir) < oleEntrySize {
		return likely(OLE)
	}
	if f := oleClasses[le.Uint32(dir[class:])]; f != nil {
		return certain(f)
	}
	count := uint32(len(dir) / oleEntrySize)
	queue := []uint32{le.Uint32(dir[child:])}
	for visits := uint32(0); len(queue) > 0 && visits < count; queue = queue[1:] {
		if queue[0] >= count {
			continue
		}
		visits++
		entry := dir[queue[0]*oleEntrySize:]
		name := oleName(entry)
		if f := oleStreams[name]; f != nil {
			return certain(f)
		} else if strings.HasPrefix(name, "__substg1.0_") {
			return certain(outlook)
		}
		queue = append(queue, le.Uint32(entry[left:]), le.Uint32(entry[right:]))
	}
	return likely(OLE)
}

func oleName(entry []byte) string {
	var name []byte
	for at := 0; at < 64 && entry[at] != 0; at += 2 {
		name = append(name, entry[at])
	}
	return string(name)
}
