package sniff

import "slices"

var (
	// images2010 is the table of section 6.
	images2010 = table{
		rowGIF87,
		rowGIF89,
		rowPNG,
		rowJPEG,
		rowBMP,
		exact("\x00\x00\x01\x00", "image/vnd.microsoft.icon", "the Windows icon signature"),
	}
	archives2010 = table{rowRARWithSpace, rowZIP, rowGzip}

	// unknown2010 is the table of section 5, and safe2010 its rows that are marked "Safe".
	unknown2010 = slices.Concat(scriptableTable, plainTable, images2010, archives2010)
	safe2010    = slices.Concat(table{rowPostScript}, images2010, archives2010)

	feed2010 = feedScanner{skipBOM: true, spaces: xmlSpaces, isRSS1: namespacesAfterRoot}
)

// abarth2010 is "Web Pages" (section 3) of draft-abarth-mime-sniff-04.
func (s Sniffer) abarth2010(r Resource) Result {
	official := r.officialType()
	switch {
	case s.Context == ContextImage:
		return image2010(official, r.Data)
	case s.Strict:
		return decide(official, "§3 step 1", whyNoSniff)
	case r.hasApacheDefault(): // step 2
		return textOrBinary2010(r.Data)
	case official == "" || saysUnknown(official): // steps 3 and 4
		return unknownType2010(r.Data)
	case GroupXML.Has(official):
		return decide(official, "§3 step 5", whyXML)
	case GroupImage.Has(official) && s.supports(official): // step 6
		return image2010(official, r.Data)
	case official == textHTML: // step 7
		return feed2010.feedOrHTML(r.Data, feedSteps{rss: "§7 step 10", atom: "§7 step 10", rdf: "§7 step 16", html: "§7"})
	}
	return decide(official, "§3 step 8", whyStands)
}

// textOrBinary2010 is section 4.
func textOrBinary2010(data []byte) Result {
	if m, ok := bomTable.match(data); ok && len(data) >= 3 {
		return m.at("§4 step 3", whyPlainBOM)
	}
	found, binary := binaryBytes.textOrBinary(data)
	if !binary {
		return found.at("§4 step 4", whyPlainText)
	}
	if m, ok := safe2010.match(data); ok {
		return m.at("§4 step 5", "the label is a server's default text/plain, but the bytes are binary with a safe signature")
	}
	return found.at("§4 step 6", whyPlainWrong)
}

// unknownType2010 is section 5.
func unknownType2010(data []byte) Result {
	if m, ok := unknown2010.match(data); ok {
		return m.at("§5 step 3", whyUnlabeled)
	}
	m, binary := binaryBytes.textOrBinary(data)
	if !binary {
		return m.at("§5 step 4", whyText)
	}
	return m.at("§5 step 5", whyBinary)
}

// image2010 is section 6.
func image2010(official string, data []byte) Result {
	if official == imageSVG {
		return decide(official, "§6", whyXML)
	}
	if m, ok := images2010.match(data); ok {
		return m.at("§6", whyImageSignature)
	}
	return decide(official, "§6", whyNoImageSignature)
}
