package browser

import (
	"bytes"

	"github.com/bulksniff/bulksniff/sniff/internal/ascii"
	"github.com/bulksniff/bulksniff/sniff/internal/coding"
)

// windowSize is how many decoded bytes every engine sniffs.
const windowSize = 512

// htmlTags are the starts, after "<", that make HTML. The engines share the list, and differ on what may come before
// and after.
var htmlTags = [...]string{
	"!doctype html", "html", "head", "script", "iframe", "h1", "div", "font", "table", "a", "style", "title", "b",
	"body", "br", "p", "!--",
}

// sniffBody lets the bytes choose the type of o.
func (m *model) sniffBody(o *Outcome, when sniffing, body *coding.Body) {
	if body == nil {
		o.Kind, o.Sniffed, o.Reason = Undecided, true, "goes by the bytes, which were not read"
		return
	}
	prefix := body.Decode(o.Codings)
	window := firstWindow(prefix.Bytes)
	found := m.sniff(window)
	final := len(window) == windowSize || prefix.Status == coding.Complete || prefix.Status == coding.NotEncoded
	switch {
	case found != "" && when == always:
		o.Type, o.Reason = found, "finds no usable type, and sniffs the bytes into a document"
	case found != "" && hasBinaryByte(window):
		o.Type, o.Reason = found, "sniffs text/plain that has a binary byte, and finds a document"
	case len(o.Codings) > 0 && prefix.Status != coding.NotEncoded && m.sniff(firstWindow(body.Stored)) != "":
		// An engine whose decoder gives up, where ours does not, may fall back on the stored bytes.
		o.Kind, o.Sniffed, o.Reason = Undecided, true, "goes by the bytes, which are markup before they are decoded"
		return
	case !final && (found != "" || mayBecomeMarkup(window)):
		o.Kind, o.Sniffed, o.Reason = Undecided, true, "goes by the bytes, and too few could be decoded to tell"
		o.NeedsMore = prefix.Status == coding.NeedsMore || prefix.Status == coding.Filled
		return
	case when == ifBinary:
		o.Reason = "sniffs text/plain only for markup with a binary byte, which this is not"
		return
	default:
		o.Type, o.Reason = "", "sniffs the bytes, and finds no document"
	}
	o.Kind, o.Sniffed = m.documents(o.Type), true
}

// sniffFeed leaves o a document either way. It does not count as sniffing, since the label already made one.
func sniffFeed(o *Outcome, body *coding.Body) {
	if body == nil {
		return
	}
	if feed := feedType(firstWindow(body.Decode(o.Codings).Bytes)); feed != "" {
		o.Kind, o.Type, o.Reason = XML, feed, "takes this HTML for a feed, and opens it as an XML document"
	}
}

func firstWindow(b []byte) []byte { return b[:min(len(b), windowSize)] }

// mayBecomeMarkup reports whether more bytes could still make a window match in some engine.
func mayBecomeMarkup(window []byte) bool {
	rest := bytes.TrimLeft(window, " \t\n\v\f\r")
	return len(rest) == 0 || rest[0] == '<' && (len(rest) <= len("<!doctype html") || ascii.HasPrefixFold(rest, "<!doctype"))
}

// sniffMarkup matches the bytes after leading space against the tags, and asks ends about what follows a match.
func sniffMarkup(window []byte, space string, ends func(tag string, rest []byte) bool) string {
	rest, ok := bytes.CutPrefix(bytes.TrimLeft(window, space), []byte("<"))
	if !ok {
		return ""
	}
	if bytes.HasPrefix(rest, []byte("?xml")) {
		return "text/xml"
	}
	for _, tag := range htmlTags {
		if ascii.HasPrefixFold(rest, tag) && ends(tag, rest[len(tag):]) {
			return "text/html"
		}
	}
	return ""
}

func startsWithTerminator(rest []byte) bool {
	return len(rest) > 0 && (rest[0] == ' ' || rest[0] == '>')
}

// hasBinaryByte looks for a binary data byte, as the MIME Sniffing Standard defines it.
func hasBinaryByte(window []byte) bool {
	const text = 1<<'\t' | 1<<'\n' | 1<<'\f' | 1<<'\r' | 1<<0x1b
	for _, c := range window {
		if c < ' ' && uint32(text)>>c&1 == 0 {
			return true
		}
	}
	return false
}

// commonDocuments holds the types that make a document in every engine.
func commonDocuments(mediaType string) Kind {
	switch mediaType {
	case "text/html":
		return HTML
	case "image/svg+xml":
		return SVG
	case "text/xml", "application/xml", "application/xhtml+xml":
		return XML
	}
	return NoDocument
}
