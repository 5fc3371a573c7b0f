package format

import "bytes"

var ndjson, geoJSON = listed(".ndjson"), listed(".geojson")

// detectJSON accepts an object or an array, or lines of them, that is well formed as far as the header goes. It is
// written by hand because encoding/json takes no prefix, and mimetype takes twenty times as long.
func detectJSON(b []byte, whole bool) Detection {
	if len(b) > headerSize {
		b, whole = b[:headerSize], false
	}
	f := JSON
	for rest := b; len(rest) > 0; {
		n, complete := scanJSON(rest)
		if n < len(rest) && !complete || !complete && whole {
			return Detection{}
		}
		if len(rest) < len(b) {
			f = ndjson
		}
		if rest = skipSpace(rest[n:]); len(rest) > 0 && rest[0] != '{' && rest[0] != '[' {
			return Detection{}
		}
	}
	if f == JSON && bytes.Contains(b[:min(len(b), 64)], []byte(`"FeatureCollection"`)) {
		f = geoJSON
	}
	return likely(f)
}

// What may come next in JSON.
const (
	wantValue = 1 << iota
	wantKey
	wantColon
	wantComma
	wantClose
)

// scanJSON returns how much of b belongs to the object or array that starts it, and whether that is all of it. It checks
// the structure, but not the spelling of numbers and escapes.
func scanJSON(b []byte) (n int, complete bool) {
	var buffer [64]byte
	open, want := buffer[:0], wantValue
	for n < len(b) {
		switch c := b[n]; {
		case isSpace(c):
			n++
		case c == '"' && want&(wantKey|wantValue) != 0:
			if n = endOfString(b, n+1); want&wantKey != 0 {
				want = wantColon
			} else {
				want = wantComma | wantClose
			}
		case c == ':' && want == wantColon:
			n, want = n+1, wantValue
		case c == ',' && want&wantComma != 0:
			if n, want = n+1, wantValue; open[len(open)-1] == '}' {
				want = wantKey
			}
		case want&wantClose != 0 && c == open[len(open)-1]:
			if n, want, open = n+1, wantComma|wantClose, open[:len(open)-1]; len(open) == 0 {
				return n, true
			}
		case want&wantValue == 0:
			return n, false
		case c == '{':
			n, want, open = n+1, wantKey|wantClose, append(open, '}')
		case c == '[':
			n, want, open = n+1, wantValue|wantClose, append(open, ']')
		default:
			length := scalarLength(b[n:])
			if length == 0 {
				return n, false
			}
			n, want = n+length, wantComma|wantClose
		}
	}
	return n, false
}

// endOfString returns the offset after the closing quote, or len(b).
func endOfString(b []byte, at int) int {
	for ; at < len(b); at++ {
		switch b[at] {
		case '"':
			return at + 1
		case '\\':
			at++
		}
	}
	return len(b)
}

func scalarLength(b []byte) (n int) {
	if b[0] == '-' || isDigit(b[0]) {
		for n < len(b) && (isDigit(b[n]) || b[n] == '.' || b[n] == '-' || b[n] == '+' || b[n]|0x20 == 'e') {
			n++
		}
		return n
	}
	for _, word := range [...]string{"true", "false", "null"} {
		if n = min(len(word), len(b)); string(b[:n]) == word[:n] {
			return n
		}
	}
	return 0
}
