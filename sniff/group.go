package sniff

import "strings"

// Essences that several algorithms name.
const (
	textPlain   = "text/plain"
	textHTML    = "text/html"
	imageSVG    = "image/svg+xml"
	octetStream = "application/octet-stream"
)

// A Group is one of the MIME type groups of the WHATWG standard (section 4.6).
type Group string

// The groups, under the standard's names for them.
const (
	GroupImage        Group = "image"
	GroupAudioOrVideo Group = "audio or video"
	GroupFont         Group = "font"
	GroupZIPBased     Group = "ZIP-based"
	GroupArchive      Group = "archive"
	GroupXML          Group = "XML"
	GroupHTML         Group = "HTML"
	GroupScriptable   Group = "scriptable"
	GroupJavaScript   Group = "JavaScript"
	GroupJSON         Group = "JSON"
)

// Has reports whether the group holds an essence: a type and subtype in lower case, without parameters.
func (g Group) Has(essence string) bool {
	switch g {
	case GroupImage:
		return strings.HasPrefix(essence, "image/")
	case GroupAudioOrVideo:
		return strings.HasPrefix(essence, "audio/") || strings.HasPrefix(essence, "video/") || essence == "application/ogg"
	case GroupFont:
		return strings.HasPrefix(essence, "font/") || essence == "application/font-otf" || isLegacyFont(essence)
	case GroupZIPBased:
		return strings.HasSuffix(essence, "+zip") || essence == "application/zip"
	case GroupArchive:
		return essence == "application/x-rar-compressed" || essence == "application/zip" || essence == "application/x-gzip"
	case GroupXML:
		return strings.HasSuffix(essence, "+xml") || essence == "text/xml" || essence == "application/xml"
	case GroupHTML:
		return essence == textHTML
	case GroupScriptable:
		return GroupXML.Has(essence) || essence == textHTML || essence == "application/pdf"
	case GroupJavaScript:
		return isJavaScript(essence)
	case GroupJSON:
		return strings.HasSuffix(essence, "+json") || essence == "application/json" || essence == "text/json"
	}
	return false
}

// isLegacyFont holds the font types that both editions of the standard list.
func isLegacyFont(essence string) bool {
	switch essence {
	case "application/font-cff", "application/font-sfnt", "application/font-ttf", "application/font-woff",
		"application/vnd.ms-fontobject", "application/vnd.ms-opentype":
		return true
	}
	return false
}

func isJavaScript(essence string) bool {
	switch essence {
	case "application/ecmascript", "application/javascript", "application/x-ecmascript", "application/x-javascript",
		"text/ecmascript", "text/javascript", "text/javascript1.0", "text/javascript1.1", "text/javascript1.2",
		"text/javascript1.3", "text/javascript1.4", "text/javascript1.5", "text/jscript", "text/livescript",
		"text/x-ecmascript", "text/x-javascript":
		return true
	}
	return false
}
