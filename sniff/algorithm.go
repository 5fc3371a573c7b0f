package sniff

import (
	"fmt"
	"slices"
	"strings"
)

// HeaderSize is the length of the WHATWG resource header. No algorithm looks further.
const HeaderSize = 1445

// An Algorithm names a published sniffing algorithm. The zero value means [WHATWG].
type Algorithm string

// The algorithms.
const (
	// WHATWG is the MIME Sniffing Standard of 20 January 2026, with Fetch's reading of the headers.
	WHATWG Algorithm = "whatwg"
	// WHATWG2014 is the MIME Sniffing Standard of 17 January 2014.
	WHATWG2014 Algorithm = "whatwg-2014"
	// Abarth2010 is the Internet-Draft "Media Type Sniffing", draft-abarth-mime-sniff-04.
	Abarth2010 Algorithm = "abarth-2010"
	// HTML5 is "HTML 5 rules for determining content types" of 17 August 2007.
	HTML5 Algorithm = "html5-2007"
	// IE is a reconstruction of Internet Explorer's FindMimeFromData from Microsoft's description.
	IE Algorithm = "ie"
	// FirefoxFeed is Firefox's feed sniffer of 2009. It answers a feed type, or else the supplied type.
	FirefoxFeed Algorithm = "firefox-feed"
	// IE7Feed is Internet Explorer 7's feed sniffer. It answers a feed type, or else the supplied type.
	IE7Feed Algorithm = "ie7-feed"
)

// Algorithms returns every algorithm, the default first.
func Algorithms() []Algorithm {
	return []Algorithm{WHATWG, WHATWG2014, Abarth2010, HTML5, IE, FirefoxFeed, IE7Feed}
}

// Limit returns how many bytes of a resource the algorithm looks at.
func (a Algorithm) Limit() int {
	switch a {
	case WHATWG, "":
		return HeaderSize
	case IE:
		return 256
	}
	return 512
}

// Contexts returns the contexts for which the algorithm's text has rules.
func (a Algorithm) Contexts() []Context {
	switch a {
	case WHATWG, WHATWG2014, "":
		return Contexts()
	case Abarth2010, HTML5:
		return []Context{ContextBrowsing, ContextImage}
	}
	return []Context{ContextBrowsing}
}

// A Context is the use to which a resource is put (section 8 of the standard). The zero value means [ContextBrowsing].
type Context string

// The contexts.
const (
	ContextBrowsing      Context = "browsing"
	ContextImage         Context = "image"
	ContextAudioVideo    Context = "audio-video"
	ContextPlugin        Context = "plugin"
	ContextStyle         Context = "style"
	ContextScript        Context = "script"
	ContextFont          Context = "font"
	ContextTextTrack     Context = "text-track"
	ContextCacheManifest Context = "cache-manifest"
)

// Contexts returns every context, the default first.
func Contexts() []Context {
	return []Context{
		ContextBrowsing, ContextImage, ContextAudioVideo, ContextPlugin, ContextStyle, ContextScript, ContextFont,
		ContextTextTrack, ContextCacheManifest,
	}
}

func checkOneOf[T ~string](name T, kind string, all []T) error {
	if !slices.Contains(all, name) {
		return fmt.Errorf("unknown %s %q: use %s", kind, name, choices(all))
	}
	return nil
}

// choices writes a list as "a, b or c".
func choices[T ~string](all []T) string {
	var b strings.Builder
	for i, name := range all {
		switch {
		case i == 0:
		case i == len(all)-1:
			b.WriteString(" or ")
		default:
			b.WriteString(", ")
		}
		b.WriteString(string(name))
	}
	return b.String()
}
