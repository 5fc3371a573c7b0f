package sniff

// inContext is context-specific sniffing (section 8), for every context but browsing. None looks at the no-sniff flag.
func (e *edition) inContext(c Context, supplied string, data []byte) Result {
	switch c {
	case ContextImage:
		return specifically(imageTable, supplied, data, "§8.2 step 1", "§8.2 step 3", "§8.2 step 4")
	case ContextAudioVideo:
		return specifically(e.media, supplied, data, "§8.3 step 1", "§8.3 step 3", "§8.3 step 4")
	case ContextPlugin:
		// Step 1 lacks its "abort these steps", without which it would do nothing.
		return labelOr(octetStream, supplied, "§8.4 step 1", "§8.4 step 2")
	case ContextStyle:
		return labelOr("", supplied, "§8.5 step 1", "§8.5 step 2")
	case ContextScript:
		return labelOr("", supplied, "§8.6 step 1", "§8.6 step 2")
	case ContextFont:
		return specifically(e.font, supplied, data, "§8.7 step 1", "§8.7 step 3", "§8.7 step 4")
	case ContextTextTrack:
		return decide("text/vtt", "§8.8", "a text track is always WebVTT")
	case ContextCacheManifest:
		return decide("text/cache-manifest", "§8.9", "a cache manifest always has this type")
	}
	return noRules
}

const (
	whyInContext    = "the bytes have a signature that belongs in this context"
	whyNotInContext = "the bytes have no signature that belongs in this context"
)

// specifically is the rules for sniffing images, audio and video, or fonts specifically.
func specifically(signatures table, supplied string, data []byte, refXML, refMatched, refSupplied string) Result {
	if GroupXML.Has(supplied) {
		return decide(supplied, refXML, whyXML)
	}
	if m, ok := signatures.match(data); ok {
		return m.at(refMatched, whyInContext)
	}
	return decide(supplied, refSupplied, whyNotInContext)
}

// labelOr is the rules of the contexts that never look at the bytes.
func labelOr(fallback, supplied, refUndefined, refSupplied string) Result {
	if supplied == "" {
		return decide(fallback, refUndefined, "there is no usable label, and this context never sniffs")
	}
	return decide(supplied, refSupplied, "this context never sniffs, so the label stands")
}
