package sniff

import "slices"

var edition2014 = edition{
	media: table{
		exact("\x1A\x45\xDF\xA3", "video/webm", "the four-byte WebM signature"),
		rowSnd,
		rowAIFF,
		rowID3,
		rowOgg,
		rowMIDI,
		rowAVI,
		rowWAVE,
		rowMP4,
	},
	font: table{
		rowEOT,
		// The text names no type for these three rows, so they take theirs from its font group.
		exact("\x00\x01\x00\x00", "application/font-ttf", "the TrueType signature"),
		exact("OTTO", "application/font-off", "the OpenType signature"),
		exact("ttcf", "application/font-sfnt", "the TrueType Collection signature"),
		exact("wOFF", "application/font-woff", "the WOFF signature"),
	},
	archive: table{
		rowGzip,
		rowZIP,
		rowRARWithSpace,
	},
}

var feed2014 = feedScanner{skipBOM: true, spaces: whitespaceBytes, isRSS1: namespacesAfterRoot}

// whatwg2014 is the MIME type sniffing algorithm (section 7) of January 2014.
func (s Sniffer) whatwg2014(r Resource) Result {
	var supplied string // section 5.1
	if t, ok := Parse2014(r.lastContentType()); ok {
		supplied = t.portion()
	}
	noSniff := s.Strict || slices.Contains(r.Header["X-Content-Type-Options"], "nosniff")

	if s.Context != ContextBrowsing {
		return edition2014.inContext(s.Context, supplied, r.Data)
	}
	if supplied == "" || saysUnknown(supplied) { // step 1
		return edition2014.identifyUnknown(r.Data, !noSniff)
	}
	if noSniff {
		return decide(supplied, "§7 step 2", whyNoSniff)
	}
	if r.hasApacheDefault() { // step 3
		return distinguishTextOrBinary(r.Data)
	}
	if GroupXML.Has(supplied) {
		return decide(supplied, "§7 step 4", whyXML)
	}
	if supplied == textHTML { // step 5
		return feed2014.feedOrHTML(r.Data, feedSteps{
			rss: "§7.3 step 5.2.5", atom: "§7.3 step 5.2.6", rdf: "§7.3 step 5.2.7", html: "§7.3",
		})
	}
	if GroupImage.Has(supplied) && s.supports(supplied) {
		if m, ok := imageTable.match(r.Data); ok {
			return m.at("§7 step 7", whyImage)
		}
	}
	if GroupAudioOrVideo.Has(supplied) && s.supports(supplied) {
		if m, ok := edition2014.media.match(r.Data); ok {
			return m.at("§7 step 9", whyMedia)
		}
	}
	return decide(supplied, "§7 step 10", whyStands)
}
