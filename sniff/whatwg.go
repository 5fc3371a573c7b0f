package sniff

// whatwg is the MIME type sniffing algorithm (section 7).
func (s Sniffer) whatwg(r Resource) Result {
	supplied := r.suppliedType()
	if s.Context != ContextBrowsing {
		return currentEdition.inContext(s.Context, supplied, r.Data)
	}
	if GroupXML.Has(supplied) || GroupHTML.Has(supplied) {
		return decide(supplied, "§7 step 1", "the label is an HTML or XML type, which is never sniffed")
	}
	noSniff := s.Strict || NoSniff(r.Header["X-Content-Type-Options"])
	if supplied == "" || saysUnknown(supplied) { // step 2
		return currentEdition.identifyUnknown(r.Data, !noSniff)
	}
	if noSniff {
		return decide(supplied, "§7 step 3", whyNoSniff)
	}
	// An open quote in an earlier header can swallow the last one, which then is not the supplied type.
	if supplied == textPlain && r.hasApacheDefault() { // step 4
		return distinguishTextOrBinary(r.Data)
	}
	if GroupImage.Has(supplied) && s.supports(supplied) {
		if m, ok := imageTable.match(r.Data); ok {
			return m.at("§7 step 6", whyImage)
		}
	}
	if GroupAudioOrVideo.Has(supplied) && s.supports(supplied) {
		if m, ok := currentEdition.media.match(r.Data); ok {
			return m.at("§7 step 8", whyMedia)
		}
	}
	return decide(supplied, "§7 step 9", whyStands)
}

// identifyUnknown is the rules for identifying an unknown MIME type (section 7.1).
func (e *edition) identifyUnknown(data []byte, sniffScriptable bool) Result {
	if sniffScriptable {
		if m, ok := scriptableTable.match(data); ok {
			return m.at("§7.1 step 1", "there is no usable label, and the bytes start like a document")
		}
	}
	if m, ok := plainTable.match(data); ok {
		return m.at("§7.1 step 2", whyUnlabeled)
	}
	if m, ok := imageTable.match(data); ok {
		return m.at("§7.1 step 4", whyUnlabeled)
	}
	if m, ok := e.media.match(data); ok {
		return m.at("§7.1 step 6", whyUnlabeled)
	}
	if m, ok := e.archive.match(data); ok {
		return m.at("§7.1 step 8", whyUnlabeled)
	}
	m, binary := binaryBytes.textOrBinary(data)
	switch {
	case binary:
		return m.at("§7.1 step 10", whyBinary)
	case !sniffScriptable:
		return m.at("§7.1 step 9", "there is no usable label, sniffing for documents is turned off, and no byte is binary")
	}
	return m.at("§7.1 step 9", whyText)
}

// distinguishTextOrBinary is the rules for distinguishing if a resource is text or binary (section 7.2).
func distinguishTextOrBinary(data []byte) Result {
	if m, ok := bomTable.match(data); ok {
		if m.note == noteUTF8 {
			return m.at("§7.2 step 3", whyPlainBOM)
		}
		return m.at("§7.2 step 2", whyPlainBOM)
	}
	m, binary := binaryBytes.textOrBinary(data)
	if !binary {
		return m.at("§7.2 step 4", whyPlainText)
	}
	return m.at("§7.2 step 5", whyPlainWrong)
}
