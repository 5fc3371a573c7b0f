package format

import (
	"bytes"
	"unicode/utf8"

	"github.com/bulksniff/bulksniff/sniff/internal/ascii"
)

// isText reports whether b has no control bytes but white space, escape and the DOS end mark. It takes eight bytes at a
// time with no branch, since nearly every object of a source tree comes through here.
func isText(b []byte) bool {
	const ones, high = 0x0101010101010101, 0x8080808080808080
	var found uint64
	for ; len(b) >= 8 && found&high == 0; b = b[8:] {
		word := le.Uint64(b)
		// The high bit of each byte of from(n) says that the byte's low seven bits are n or more.
		from := func(n uint64) uint64 { return word&^high + (0x80-n)*ones }
		found = ^word & (^from('\t') | from('\r'+1)&^from(0x1a) | from(0x1c)&^from(' '))
	}
	for _, c := range b[:min(len(b), 7)] {
		if c < ' ' && (c < '\t' || c > '\r') && c != 0x1a && c != 0x1b {
			return false
		}
	}
	return found&high == 0
}

// isShortNoise tells a key or a digest from text: one in five strings of 16 random bytes has no control byte.
func isShortNoise(b []byte) bool {
	const short = 128
	if len(b) >= short {
		return false
	}
	invalid := 0
	for rest := b; len(rest) > 0; {
		r, size := utf8.DecodeRune(rest)
		if rest = rest[size:]; r == utf8.RuneError && size == 1 {
			invalid++
		}
	}
	return invalid > len(b)/8
}

// isHiveText reports whether b is text but for the control bytes with which Hive separates fields.
func isHiveText(b []byte) bool {
	return !bytes.ContainsFunc(b, func(r rune) bool { return r == 0 || r == utf8.RuneError || 3 < r && r < '\t' || '\r' < r && r < ' ' })
}

func isSpace(c byte) bool  { return c == ' ' || '\t' <= c && c <= '\r' }
func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }

func skipSpace(b []byte) []byte {
	for len(b) > 0 && isSpace(b[0]) {
		b = b[1:]
	}
	return b
}

const bom = "\xef\xbb\xbf"

// trimStart drops a UTF-8 byte order mark and white space.
func trimStart(b []byte) []byte { return skipSpace(bytes.TrimPrefix(b, []byte(bom))) }

// fromUTF16 narrows UTF-16 text to its ASCII, with a question mark for each other unit. Without a byte order mark it
// takes only markup.
func fromUTF16(b []byte) (narrow []byte, ok bool) {
	var low int
	switch {
	case hasAt(b, 0, "\xff\xfe"):
		b = b[2:]
	case hasAt(b, 0, "\xfe\xff"):
		b, low = b[2:], 1
	case hasAt(b, 0, "<\x00") && hasAt(b, 3, "\x00") && hasAt(b, 5, "\x00"):
	case hasAt(b, 0, "\x00<\x00") && hasAt(b, 4, "\x00"):
		low = 1
	default:
		return nil, false
	}
	narrow = make([]byte, len(b)/2)
	// Ciphertext starts with a byte order mark now and then, but its surrogates do not come in pairs.
	paired, wantsLow := true, false
	for i := range narrow {
		high := b[2*i+1-low]
		if narrow[i] = b[2*i+low]; high != 0 || narrow[i] > '~' {
			narrow[i] = '?'
		}
		paired, wantsLow = paired && wantsLow == (high&0xfc == 0xdc), high&0xfc == 0xd8
	}
	return narrow, isText(narrow) && (paired || hasAt(skipSpace(narrow), 0, "<"))
}

func detectText(b []byte, whole bool) Detection {
	d := plainText
	if start := trimStart(b); len(start) > 0 {
		d = matchText(start, whole)
	}
	switch {
	case d.Format == PDF && !hasAt(bytes.TrimPrefix(b, []byte(bom)), 0, "%PDF-") && !holdsPDF(b):
		d = plainText
	case d.Format == HTML && d.Certainty == Likely && detectColumns(b, whole) != Text: // The first cell holds markup.
		d.also = alsoColumns
	case d.Format != nil:
	case hasAt(b, 0, "!<arch>\n"):
		d = askMimetype(b)
	case holdsPDF(b):
		d = Detection{Format: Text, also: alsoPDF}
	case bytes.Contains(b, []byte("<svg")):
		d = Detection{Format: Text, also: alsoSVG}
	default:
		d = Detection{Format: detectColumns(b, whole)}
	}
	d.Text = true
	return d
}

// textPrefixes match in any case, after white space.
var textPrefixes = []struct {
	prefix string
	Detection
}{
	{"#extm3u", certain(listed(".m3u8"))},
	{"{\\rtf", certain(listed(".rtf"))},
	{"%!ps", certain(listed(".ps"))},
	{"begin:vcalendar", certain(listed(".ics"))},
	{"begin:vcard", certain(listed(".vcf"))},
	{"%!", Detection{Format: listed(".ps")}},
	{"<?php", Detection{Format: listed(".php")}},
	{"/* xpm */", Detection{Format: listed(".xpm")}},
	{"warc/1.", Detection{Format: listed(".warc")}},
	{"-----begin cert", Detection{Format: listed(".pem")}},
	{"mime-version:", Detection{Format: listed(".eml")}},
	{"received:", Detection{Format: listed(".eml")}},
	{"return-path:", Detection{Format: listed(".eml")}},
	{"delivered-to:", Detection{Format: listed(".eml")}},
}

func matchText(b []byte, whole bool) Detection {
	for i := range textPrefixes {
		if p := &textPrefixes[i]; p.prefix[0]|0x20 == b[0]|0x20 && ascii.HasPrefixFold(b, p.prefix) {
			return p.Detection
		}
	}
	switch b[0] {
	case '<':
		return detectMarkup(b)
	case '{', '[':
		return detectJSON(b, whole)
	case '%':
		return detectPDF(b)
	case '#':
		return detectScript(b)
	case 'P':
		return detectNetpbm(b)
	case 'W':
		if hasAt(b, 0, "WEBVTT") && (len(b) == 6 || isSpace(b[6])) {
			return certain(listed(".vtt"))
		}
	case '1':
		if cue := skipSpace(b[1:]); hasAt(cue, 2, ":") && hasAt(cue, 12, " --> ") {
			return Detection{Format: listed(".srt")}
		}
	}
	return Detection{}
}

var interpreters = []struct {
	name   string
	format *Format
}{
	{"python", listed(".py")}, {"node", JavaScript}, {"perl", listed(".pl")}, {"ruby", listed(".rb")},
	{"php", listed(".php")}, {"lua", listed(".lua")}, {"tclsh", listed(".tcl")}, {"wish", listed(".tcl")}, {"sh", listed(".sh")},
}

// detectScript reads a "#!" line. An executable jar starts with a script too.
func detectScript(b []byte) Detection {
	if !hasAt(b, 0, "#!") {
		return Detection{}
	}
	line, _, _ := bytes.Cut(b, []byte("\n"))
	for _, in := range interpreters {
		if bytes.Contains(line, []byte(in.name)) {
			return Detection{Format: in.format, also: alsoJar}
		}
	}
	return Detection{}
}

var (
	csv, tsv    = listed(".csv"), listed(".tsv")
	alsoColumns = []*Format{csv, tsv}
)

// detectColumns guesses CSV or TSV where the first lines have equally many separators, and otherwise returns [Text].
func detectColumns(b []byte, whole bool) *Format {
	const enough = 8
	header, _, _ := bytes.Cut(b, []byte("\n"))
	f, separator := csv, byte(',')
	if bytes.IndexByte(header, '\t') > 0 {
		f, separator = tsv, '\t'
	}
	if at := bytes.IndexByte(header, separator); at < 0 || hasAt(header, at+1, " ") || len(header) == len(b) {
		return Text
	}
	var lines, want, count int
	quoted := false
	for i, c := range b {
		switch {
		case c == '"':
			quoted = !quoted
		case c == separator && !quoted:
			count++
		}
		if c == '\n' && !quoted || whole && i == len(b)-1 {
			if lines++; count == 0 || lines > 1 && count != want {
				return Text
			}
			if want, count = count, 0; lines == enough {
				break
			}
		}
	}
	if lines < 2 {
		return Text
	}
	return f
}
