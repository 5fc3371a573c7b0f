package sniff

import "strings"

// Rows that more than one edition has.
var (
	rowPDF        = exact("%PDF-", "application/pdf", "the PDF signature")
	rowPostScript = exact("%!PS-Adobe-", "application/postscript", "the PostScript signature")

	rowBMP   = exact("BM", "image/bmp", "the BMP signature")
	rowGIF87 = exact("GIF87a", "image/gif", "a GIF signature")
	rowGIF89 = exact("GIF89a", "image/gif", "a GIF signature")
	rowPNG   = exact("\x89PNG\r\n\x1A\n", "image/png", "the PNG signature")
	rowJPEG  = exact("\xFF\xD8\xFF", "image/jpeg", "the JPEG signature")

	rowAIFF = wildcard("FORM????AIFF", "audio/aiff", "the AIFF signature")
	rowID3  = exact("ID3", "audio/mpeg", "an ID3v2 tag")
	rowOgg  = exact("OggS\x00", "application/ogg", "the Ogg signature")
	rowMIDI = exact("MThd\x00\x00\x00\x06", "audio/midi", "the MIDI signature")
	rowAVI  = wildcard("RIFF????AVI ", "video/avi", "the AVI signature")
	rowWAVE = wildcard("RIFF????WAVE", "audio/wave", "the WAVE signature")
	rowSnd  = exact(".snd", "audio/basic", "the basic audio signature")
	rowMP4  = row{test: matchMP4, essence: "video/mp4", note: "the MP4 signature"}

	rowEOT = wildcard(strings.Repeat("?", 34)+"LP", "application/vnd.ms-fontobject", "the Embedded OpenType signature")

	rowGzip = exact("\x1F\x8B\x08", "application/x-gzip", "the gzip signature")
	rowZIP  = exact("PK\x03\x04", "application/zip", "the ZIP signature")
	// Real archives have "Rar!", so the texts of 2010 and 2014 match none.
	rowRARWithSpace = exact("Rar \x1A\x07\x00", "application/x-rar-compressed", `the RAR signature, misprinted "Rar "`)
)

// scriptableTable is the first table of section 7.1, unchanged since 2010.
var scriptableTable = table{
	tag("<!DOCTYPE HTML"),
	tag("<HTML"),
	tag("<HEAD"),
	tag("<SCRIPT"),
	tag("<IFRAME"),
	tag("<H1"),
	tag("<DIV"),
	tag("<FONT"),
	tag("<TABLE"),
	tag("<A"),
	tag("<STYLE"),
	tag("<TITLE"),
	tag("<B"),
	tag("<BODY"),
	tag("<BR"),
	tag("<P"),
	tag("<!--"),
	{pattern: "<?xml", afterSpace: true, essence: "text/xml", note: `"<?xml"`},
	rowPDF,
}

// plainTable is the second table of section 7.1, unchanged since 2010. Its masks want four bytes for any BOM.
var plainTable = table{
	rowPostScript,
	wildcard("\xFE\xFF??", textPlain, noteUTF16BE),
	wildcard("\xFF\xFE??", textPlain, noteUTF16LE),
	wildcard(utf8BOM+"?", textPlain, noteUTF8),
}

// bomTable serves the rules for telling text from binary.
var bomTable = table{
	exact("\xFE\xFF", textPlain, noteUTF16BE),
	exact("\xFF\xFE", textPlain, noteUTF16LE),
	exact(utf8BOM, textPlain, noteUTF8),
}

const (
	utf8BOM     = "\xEF\xBB\xBF"
	noteUTF16BE = "a UTF-16BE byte order mark"
	noteUTF16LE = "a UTF-16LE byte order mark"
	noteUTF8    = "a UTF-8 byte order mark"
)

// imageTable is section 6.1, unchanged since 2014.
var imageTable = table{
	exact("\x00\x00\x01\x00", "image/x-icon", "the Windows icon signature"),
	exact("\x00\x00\x02\x00", "image/x-icon", "the Windows cursor signature"),
	rowBMP,
	rowGIF87,
	rowGIF89,
	wildcard("RIFF????WEBPVP", "image/webp", "the WebP signature"),
	rowPNG,
	rowJPEG,
}

// An edition holds the tables in which the WHATWG standard has changed.
type edition struct {
	media   table // section 6.2
	font    table // section 6.3
	archive table // section 6.4
}

var currentEdition = edition{
	media: table{
		rowAIFF,
		rowID3,
		rowOgg,
		rowMIDI,
		rowAVI,
		rowWAVE,
		rowMP4,
		{test: matchWebM, essence: "video/webm", note: "the WebM signature"},
		{test: matchMP3, essence: "audio/mpeg", note: "an MP3 frame with another after it"},
	},
	font: table{
		rowEOT,
		exact("\x00\x01\x00\x00", "font/ttf", "the TrueType signature"),
		exact("OTTO", "font/otf", "the OpenType signature"),
		exact("ttcf", "font/collection", "the TrueType Collection signature"),
		exact("wOFF", "font/woff", "the WOFF signature"),
		exact("wOF2", "font/woff2", "the WOFF2 signature"),
	},
	archive: table{
		rowGzip,
		rowZIP,
		exact("Rar!\x1A\x07\x00", "application/x-rar-compressed", "the RAR 4 signature"),
	},
}
