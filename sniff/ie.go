package sniff

import "strings"

// An ieClass is one of FindMimeFromData's three classes of MIME type, with the known ones split by their format.
type ieClass int

const (
	ieUnknown ieClass = iota
	ieAmbiguous
	ieKnownText
	ieKnownBinary
)

func classifyIE(essence string) ieClass {
	switch essence {
	case "", textPlain, octetStream:
		return ieAmbiguous
	case "text/richtext", textHTML, "image/x-xbitmap", "application/postscript", "application/base64",
		"application/macbinhex40":
		return ieKnownText
	case "audio/x-aiff", "audio/basic", "audio/wav", "image/gif", "image/jpeg", "image/pjpeg", "image/tiff",
		"image/x-png", "image/bmp", "image/x-jg", "image/x-emf", "image/x-wmf", "video/avi", "video/mpeg",
		"application/pdf", "application/x-compressed", "application/x-zip-compressed",
		"application/x-gzip-compressed", "application/java", "application/x-msdownload":
		return ieKnownBinary
	}
	return ieUnknown
}

var defaultRegistry = DefaultRegistry()

// ie is FindMimeFromData. Its steps are the six items of Microsoft's list.
func (s Sniffer) ie(r Resource) Result {
	suggested := r.officialType()
	class := classifyIE(suggested)
	if class == ieUnknown {
		return decide(suggested, "step 1", "IE has no test for this label, so it believes it")
	}

	if m, ok := scanIE(suggested, r.Data); ok {
		return m.at("step 2", "one of IE's tests matched the bytes, which outranks the label")
	}

	text := isMostlyText(r.Data)
	if class == ieKnownText && text || class == ieKnownBinary && !text {
		return decide(suggested, "step 3", "no test matched, but the label and the bytes agree on text or binary")
	}

	registry := s.Registry
	if registry == nil {
		registry = defaultRegistry
	}
	association := registry[extension(r.Name)]
	if registered, _ := Parse(association.Type); classifyIE(registered.essence) == ieUnknown {
		return decide(registered.essence, "step 4", "no test matched, and the registry has a type for the extension")
	}
	if association.Application {
		return decide(octetStream, "step 5", "no test matched, and a program is registered for the extension")
	}

	if text {
		return decide(textPlain, "step 6", "nothing else applied, and the bytes are mostly text")
	}
	return decide(octetStream, "step 6", "nothing else applied, and the bytes are not mostly text")
}

// isMostlyText allows one binary data byte in 32. Microsoft gives no figure; compressed data has about one in ten.
func isMostlyText(data []byte) bool {
	binary := 0
	for _, c := range data {
		if binaryBytes.has(c) {
			binary++
		}
	}
	return binary*32 <= len(data)
}

// extension returns a name's extension in lower case. The separators are the same on every host.
func extension(name string) string {
	if i := strings.LastIndexAny(name, `./\`); i >= 0 && name[i] == '.' {
		return lowerASCII(name[i:])
	}
	return ""
}
