// Package coding undoes Content-Encoding, for the cut-off start of an object or for all of it.
package coding

import (
	"bytes"
	"slices"
	"strings"

	"github.com/bulksniff/bulksniff/sniff/internal/ascii"
)

// A Coding is one value of a Content-Encoding header.
type Coding uint8

// The codings. Unknown stands for every value that no browser undoes, "identity" included.
const (
	Unknown Coding = iota
	Gzip
	Deflate
	Brotli
	Zstd
)

// String returns the coding's name in a header.
func (c Coding) String() string {
	return [...]string{"unknown", "gzip", "deflate", "br", "zstd"}[c]
}

// Parse lists the codings of Content-Encoding headers in the order they were applied.
func Parse(headers ...string) []Coding {
	var list []Coding
	for _, header := range headers {
		for name := range strings.SplitSeq(header, ",") {
			if name = strings.Trim(name, " \t"); name != "" {
				list = append(list, Named(name))
			}
		}
	}
	return list
}

// Named returns the coding with the given name.
func Named(name string) Coding {
	switch ascii.Lower(name) {
	case "gzip", "x-gzip":
		return Gzip
	case "deflate":
		return Deflate
	case "br":
		return Brotli
	case "zstd":
		return Zstd
	}
	return Unknown
}

// Known returns list without its [Unknown] entries. It leaves list as it is.
func Known(list []Coding) []Coding {
	if !slices.Contains(list, Unknown) {
		return list
	}
	return slices.DeleteFunc(slices.Clone(list), func(c Coding) bool { return c == Unknown })
}

// Detect names the coding whose signature starts b, or returns [Unknown]. Brotli and raw deflate have none. That of
// zlib is so short that text can match it, so there the stream must also begin to decode.
func Detect(b []byte) Coding {
	switch {
	case bytes.HasPrefix(b, []byte(gzipMagic)):
		return Gzip
	case bytes.HasPrefix(b, []byte(zstdMagic)):
		return Zstd
	case isZlib(b) && b[0] == 0x78:
		if p := decodeLayer(Deflate, b, false, DefaultLimit); p.Status == Complete || p.Status == Filled ||
			p.Status == NeedsMore && len(p.Bytes) >= 256 {
			return Deflate
		}
	}
	return Unknown
}

const (
	gzipMagic = "\x1f\x8b\x08"
	zstdMagic = "\x28\xb5\x2f\xfd"
)

// isZlib checks the two header bytes of RFC 1950.
func isZlib(b []byte) bool {
	return len(b) >= 2 && b[0]&0x0f == 8 && b[0]>>4 <= 7 && (uint(b[0])<<8|uint(b[1]))%31 == 0
}

// isZstd accepts a frame, or one of the skippable frames of RFC 8878.
func isZstd(b []byte) bool {
	return len(b) >= 4 && (string(b[:4]) == zstdMagic || b[0]&0xf0 == 0x50 && string(b[1:4]) == "\x2a\x4d\x18")
}
