package active

import (
	"errors"
	"io"
	"regexp"

	"github.com/bulksniff/bulksniff/sniff/internal/browser"
)

// findings holds the first active content of a document, and the first thing in it not known to be inert. A scan goes
// on after a doubt, since active content may follow.
type findings struct {
	active, doubted string
}

func (f *findings) found(what string) {
	if f.active == "" {
		f.active = what
	}
}

func (f *findings) doubt(what string) {
	if f.doubted == "" {
		f.doubted = what
	}
}

// doubtName adds a name from the document, if it is plain enough to print.
func (f *findings) doubtName(what, name string) {
	if f.doubted == "" {
		f.doubted = what + quoted(name)
	}
}

var plainName = regexp.MustCompile(`^[\w:.-]{1,40}$`)

func quoted(name string) string {
	if plainName.MatchString(name) {
		return " (" + name + ")"
	}
	return ""
}

// scan returns nil if it reached the end of the body or found active content. All but XML is read as HTML, which
// finds what there is to find in a multipart stream too.
func (f *findings) scan(body io.Reader, kind browser.Kind, contentTypes []string) error {
	isXML := kind == browser.XML
	in := f.newInput(body, isXML, contentTypes)
	if isXML {
		return f.scanXML(in, false)
	}
	return f.scanHTML(in)
}

// maxToken bounds a tag, comment or run of text, and with that the memory of a scan. It leaves room for a photograph
// embedded in a drawing.
const maxToken = 4 << 20

var errLongToken = errors.New("token too long")
