package sniff

// The two feed sniffers that Mark Pilgrim described in "Sniffing for RSS 1.0 feeds served as text/html" (2009). The
// post has no numbered steps.

const (
	whyNotFeedLabel = "it does not look for a feed under this label"
	whyNotFeed      = "the bytes are not a feed, so the label stands"
)

// isGenericForFeeds holds the labels under which both browsers look for a feed.
func isGenericForFeeds(essence string) bool {
	return essence == textHTML || essence == "text/xml" || essence == "application/xml" || essence == octetStream
}

var feedFirefox = feedScanner{skipBOM: true, spaces: xmlSpaces, isRSS1: namespacesAnywhere}

// firefoxFeed wants the root element.
func firefoxFeed(r Resource) Result {
	const why = "the root element is a feed's"
	supplied := r.officialType()
	if !isGenericForFeeds(supplied) && supplied != "application/rdf+xml" {
		return decide(supplied, "label", whyNotFeedLabel)
	}
	if m, ok := feedFirefox.match(r.Data); ok {
		return m.at("root tag", why)
	}
	// The post calls Atom's root element "atom", where Atom has "feed". Both count.
	if root, ok := feedFirefox.root(r.Data); ok {
		if span, ok := spanAt(r.Data, root, "<atom"); ok {
			return match{atomType, `"<atom"`, span}.at("root tag", why)
		}
	}
	return decide(supplied, "root tag", whyNotFeed)
}

// ie7Feed wants only strings, wherever they are, even in comments.
func ie7Feed(r Resource) Result {
	const why = "the strings of a feed are somewhere in the first 512 bytes"
	supplied := r.officialType()
	if !isGenericForFeeds(supplied) && supplied != textPlain {
		return decide(supplied, "label", whyNotFeedLabel)
	}
	if span, ok := find(r.Data, 0, "<rdf:RDF"); ok && namespacesAnywhere(r.Data, span.End) {
		return match{rssType, noteRDF, span}.at("strings", why)
	}
	if span, ok := find(r.Data, 0, "<rss"); ok {
		return match{rssType, noteRSS, span}.at("strings", why)
	}
	if span, ok := find(r.Data, 0, "<feed"); ok {
		return match{atomType, noteAtom, span}.at("strings", why)
	}
	return decide(supplied, "strings", whyNotFeed)
}
