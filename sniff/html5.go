package sniff

import (
	"slices"
	"strings"
)

var (
	// boms2007 is the table of section 4.7.1.
	boms2007 = slices.Concat(bomTable, table{exact("\x00\x00\xFE\xFF", textPlain, "a UTF-32BE byte order mark")})
	// images2007 is the table of section 4.7.3.
	images2007 = table{rowGIF87, rowGIF89, rowPNG, rowJPEG, rowBMP}
	// unknown2007 is the table of section 4.7.2. It skips no whitespace and wants no end to a tag's name.
	unknown2007 = slices.Concat(table{
		caseless("<!DOCTYPE HTML"),
		caseless("<HTML"),
		caseless("<SCRIPT"),
		rowPDF,
		rowPostScript,
	}, images2007)

	feed2007 = feedScanner{spaces: xmlSpaces, isRSS1: namespacesDeclared}
)

const binaryBytes2007 = binaryBytes &^ (1 << '\v')

// html5 is "Determining the type of a new resource in a browsing context" (section 4.7) of August 2007.
func (s Sniffer) html5(r Resource) Result {
	official := r.officialType()
	// The text has only the first three of the later editions' four labels.
	serverDefault := r.hasApacheDefault() && r.lastContentType() != "text/plain; charset=UTF-8"
	switch {
	case s.Context == ContextImage:
		return s.image2007(official, r.Data)
	case serverDefault && len(r.Header["Content-Encoding"]) == 0: // step 1
		return textOrBinary2007(r.Data, whyPlainBOM, whyPlainWrong, whyPlainText)
	case official == "": // step 2
		return unknownType2007(r.Data)
	case GroupXML.Has(official):
		return decide(official, "§4.7 step 3", whyXML)
	case GroupImage.Has(official) && s.supports(official): // step 4
		return s.image2007(official, r.Data)
	case official == textHTML: // step 5
		return feed2007.feedOrHTML(r.Data, feedSteps{
			rss: "§4.7.4 step 9", atom: "§4.7.4 step 9", rdf: "§4.7.4 step 10", html: "§4.7.4",
		})
	}
	return decide(official, "§4.7 step 6", whyStands)
}

// textOrBinary2007 is section 4.7.1. There are two ways into it, so the caller words the reasons.
func textOrBinary2007(data []byte, ifBOM, ifBinary, ifText string) Result {
	if m, ok := boms2007.match(data); ok && len(data) >= 4 {
		return m.at("§4.7.1 step 3", ifBOM)
	}
	m, binary := binaryBytes2007.textOrBinary(data)
	if binary {
		return m.at("§4.7.1 step 4", ifBinary)
	}
	return m.at("§4.7.1 step 5", ifText)
}

// unknownType2007 is section 4.7.2, with the comparison of step 3.2 the right way round.
func unknownType2007(data []byte) Result {
	if m, ok := unknown2007.match(data); ok {
		return m.at("§4.7.2 step 3", whyUnlabeled)
	}
	return textOrBinary2007(data, "there is no usable label, and the bytes start with a byte order mark", whyBinary, whyText)
}

// image2007 is section 4.7.3, the only one to ignore rows for types that the user agent does not support.
func (s Sniffer) image2007(official string, data []byte) Result {
	// No two rows match the same bytes, so none hides behind an ignored one.
	if m, ok := images2007.match(data); ok && s.supports(m.essence) {
		return m.at("§4.7.3", whyImageSignature)
	}
	return decide(official, "§4.7.3", whyNoImageSignature)
}

// ExtractCharset2007 is the "algorithm for extracting an encoding from a Content-Type" (section 4.7.5) of August 2007.
// It sees only a first parameter, named in lower case, and a semicolon does not end an unquoted value.
func ExtractCharset2007(contentType string) (encoding string, ok bool) {
	const spaces = "\t\n\v\f\r "
	_, s, _ := strings.Cut(contentType, ";") // step 1
	for _, want := range []string{"charset", "="} {
		if s, ok = strings.CutPrefix(strings.TrimLeft(s, spaces), want); !ok { // steps 2 to 5
			return "", false
		}
	}
	s = strings.TrimLeft(s, spaces) // step 6
	if strings.HasPrefix(s, `"`) || strings.HasPrefix(s, "'") {
		if encoding, _, ok = strings.Cut(s[1:], s[:1]); !ok {
			return "", false
		}
		return encoding, true
	}
	encoding, _ = cutBefore(s, spaces)
	return encoding, encoding != ""
}
