package archive

import (
	"bytes"
	"strconv"
	"time"

	"github.com/bulksniff/bulksniff/internal/text"
	"github.com/bulksniff/bulksniff/sources"
)

// maxTarMetadata bounds a long name or a set of PAX records.
const maxTarMetadata = 8 << 20

// An extension holds what GNU and PAX headers say about the entry that follows them.
type extension struct {
	present                       bool
	longName, paxName, sparseName string
	modified                      time.Time
	size                          int64
	hasSize                       bool

	sparse       *sparseMap
	sparseInData bool // the map comes before the file's data, as in GNU's format 1.0
}

func (t *tarReader) readExtension(kind byte, size int64, ext *extension) error {
	if size > maxTarMetadata {
		return fault(sources.CodeLimit, "the extended header at byte %s is larger than %s",
			text.Number(t.offset), text.Bytes(maxTarMetadata))
	}
	start := t.offset
	t.claim(size)
	data, err := t.take(int(size))
	if err != nil {
		return err
	}
	valid := true
	switch kind {
	case 'L':
		ext.present, ext.longName = true, string(cString(data))
	case 'g':
		var global extension
		valid = global.parse(data) && !global.hasSize // tools would disagree about where members end
		t.globalName = global.paxName
	default:
		ext.present, valid = true, ext.parse(data)
	}
	if !valid {
		t.damaged("the extended header at byte %s is damaged, so a name or a size may be wrong", text.Number(start))
	}
	return nil
}

// parse reads records of the form "LENGTH KEY=VALUE\n", and reports whether all were valid.
func (x *extension) parse(data []byte) bool {
	for len(data) > 0 && data[0] != 0 {
		digits, _, _ := bytes.Cut(data, []byte(" "))
		length, ok := decimal(digits)
		if !ok || length < int64(len(digits))+2 || length > int64(len(data)) {
			return false
		}
		key, value, ok := bytes.Cut(data[len(digits)+1:length-1], []byte("="))
		if !ok || !x.set(key, value) {
			return false
		}
		data = data[length:]
	}
	return true
}

func (x *extension) set(key, value []byte) (ok bool) {
	switch string(key) {
	case "path":
		x.paxName = string(value)
	case "size":
		x.size, x.hasSize = decimal(value)
		return x.hasSize || len(value) == 0
	case "mtime":
		whole, _, _ := bytes.Cut(value, []byte("."))
		if seconds, err := strconv.ParseInt(string(whole), 10, 64); err == nil {
			x.modified = unixTime(seconds)
		}
	case "GNU.sparse.name":
		x.sparseName = string(value)
	case "GNU.sparse.major":
		x.sparseInData = string(value) == "1"
	case "GNU.sparse.size", "GNU.sparse.realsize":
		x.sparseMap().size, ok = decimal(value)
		return ok
	case "GNU.sparse.offset", "GNU.sparse.numbytes", "GNU.sparse.map":
		for field := range bytes.SplitSeq(value, []byte(",")) {
			if len(value) > 0 && !x.sparseMap().add(decimal(field)) {
				return false
			}
		}
	}
	return true
}

func (x *extension) sparseMap() *sparseMap {
	if x.sparse == nil {
		x.sparse = new(sparseMap)
	}
	return x.sparse
}

func decimal(digits []byte) (int64, bool) {
	n, err := strconv.ParseUint(string(digits), 10, 62)
	return int64(n), err == nil
}
