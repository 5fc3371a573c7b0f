package sniff

import "bytes"

// A row is one line of a table of signatures. Every edition's tables are made of them.
type row struct {
	pattern string
	// mask is as long as pattern, or empty if every bit counts.
	mask string
	// afterSpace ignores leading whitespace bytes.
	afterSpace bool
	// terminated wants a tag-terminating byte after the pattern.
	terminated bool
	// test, if set, replaces the pattern, for signatures that no pattern can express.
	test func(data []byte) (Span, bool)

	essence string
	note    string
}

// A match is a row that matched, or any other finding in the bytes.
type match struct {
	essence string
	note    string
	span    Span
}

// at returns the match as the result of a step.
func (m match) at(ref, reason string) Result {
	return Result{Essence: m.essence, Step: Step{ref, reason}, Evidence: m.note, Span: m.span}
}

// A table is tried in order.
type table []row

// match returns the first row that data matches.
func (t table) match(data []byte) (match, bool) {
	spaces := 0
	for spaces < len(data) && isWhitespace(data[spaces]) {
		spaces++
	}
	for i := range t {
		if span, ok := t[i].match(data, spaces); ok {
			return match{t[i].essence, t[i].note, span}, true
		}
	}
	return match{}, false
}

// match is the pattern matching algorithm (section 6), given how many whitespace bytes data starts with. It checks the
// length after skipping them, where the standard checks it before and can run past the end.
func (r *row) match(data []byte, spaces int) (Span, bool) {
	if r.test != nil {
		return r.test(data)
	}
	start := 0
	if r.afterSpace {
		start = spaces
	}
	end := start + len(r.pattern)
	if end > len(data) {
		return Span{}, false
	}
	for p, c := range data[start:end] {
		if r.mask != "" {
			c &= r.mask[p]
		}
		if c != r.pattern[p] {
			return Span{}, false
		}
	}
	if r.terminated {
		if end == len(data) || data[end] != ' ' && data[end] != '>' {
			return Span{}, false
		}
		end++
	}
	return Span{start, end}, true
}

// exact returns a row in which every bit counts.
func exact(pattern, essence, note string) row {
	return row{pattern: pattern, essence: essence, note: note}
}

// wildcard returns a row in which each "?" stands for any byte (mask 00).
func wildcard(pattern, essence, note string) row {
	p, mask := []byte(pattern), make([]byte, len(pattern))
	for i, c := range p {
		if c != '?' {
			mask[i] = 0xFF
		}
		p[i] &= mask[i]
	}
	return row{pattern: string(p), mask: string(mask), essence: essence, note: note}
}

// caseless returns a row for HTML in which capital letters match either case (mask DF).
func caseless(pattern string) row {
	mask := make([]byte, len(pattern))
	for i := range mask {
		mask[i] = 0xFF
		if lowerByte(pattern[i]) != pattern[i] {
			mask[i] = 0xDF
		}
	}
	return row{pattern: pattern, mask: string(mask), essence: textHTML, note: `"` + pattern + `"`}
}

// tag returns a caseless row that may follow whitespace, and must end in a tag-terminating byte.
func tag(pattern string) row {
	r := caseless(pattern)
	r.afterSpace, r.terminated = true, true
	return r
}

// as returns the row with another name for its type.
func (r row) as(essence string) row {
	r.essence = essence
	return r
}

// hasAt reports whether data holds s at an offset, which may be past its end.
func hasAt(data []byte, offset int, s string) bool {
	return offset+len(s) <= len(data) && string(data[offset:offset+len(s)]) == s
}

// spanAt is hasAt with the place as a span.
func spanAt(data []byte, offset int, s string) (Span, bool) {
	return Span{offset, offset + len(s)}, hasAt(data, offset, s)
}

// find returns the first s at or after an offset.
func find(data []byte, offset int, s string) (Span, bool) {
	i := bytes.Index(data[offset:], []byte(s))
	if i < 0 {
		return Span{}, false
	}
	return Span{offset + i, offset + i + len(s)}, true
}

// whitespaceBytes are those of section 3.
const whitespaceBytes = "\t\n\f\r "

func isWhitespace(c byte) bool { return c == ' ' || c == '\t' || c == '\n' || c == '\f' || c == '\r' }

// A controlSet is a set of the bytes below 0x20, one bit each.
type controlSet uint32

// binaryBytes are the binary data bytes (section 3): all controls but HT, LF, FF, CR and ESC.
const binaryBytes = ^controlSet(1<<'\t' | 1<<'\n' | 1<<'\f' | 1<<'\r' | 1<<0x1B)

func (s controlSet) has(c byte) bool { return c < 0x20 && s>>c&1 != 0 }

// textOrBinary returns application/octet-stream with the first byte of data that is in s, or else text/plain.
func (s controlSet) textOrBinary(data []byte) (m match, binary bool) {
	for i, c := range data {
		if s.has(c) {
			return match{octetStream, "a binary data byte", Span{i, i + 1}}, true
		}
	}
	return match{essence: textPlain}, false
}
