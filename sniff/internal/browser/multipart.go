package browser

import (
	"bytes"
	"regexp"
	"strings"

	"github.com/bulksniff/bulksniff/sniff/internal/ascii"
	"github.com/bulksniff/bulksniff/sniff/internal/coding"
)

// Only the plainest streams are taken apart. Of any other the models cannot tell.
var (
	plainBoundary = regexp.MustCompile(`(?i)^[^;,]*; ?boundary=(?:(\w[\w.-]*)|"(\w[\w.-]*)")$`)
	partType      = regexp.MustCompile(`(?i)content-type([^\n]*)`)
	plainType     = regexp.MustCompile(`^: ?([\w.+-]+/[\w.+-]+)(; ?\w+=[\w-]+)?\r?$`)
	// typedPart matches a part that has a type among its headers.
	typedPart = regexp.MustCompile(`(?i)^\r?\n([\w-]+: ?[^\r\n]+\r?\n)*content-type:`)
)

// hasNoDocumentPart reports whether a multipart/x-mixed-replace stream is known to hold no document. Any part may
// replace the page, so that takes all of the body.
func (m *model) hasNoDocumentPart(types []string, codings []coding.Coding, body *coding.Body) bool {
	label := combine(types)
	if !m.guessesParts && !strings.Contains(ascii.Lower(label), "boundary") {
		return true
	}
	boundary := plainBoundary.FindStringSubmatch(label)
	if body == nil || boundary == nil {
		return false
	}
	stream := body.Decode(codings)
	delimiter := []byte("--" + boundary[1] + boundary[2])
	parts, ok := bytes.CutPrefix(stream.Bytes, delimiter)
	if !ok || stream.Status != coding.Complete {
		return false
	}
	for part := range bytes.SplitSeq(parts, delimiter) {
		if isEnd := string(bytes.TrimSpace(part)) == "--"; !isEnd && m.mayBeDocument(part) {
			return false
		}
	}
	return true
}

func (m *model) mayBeDocument(part []byte) bool {
	for _, header := range partType.FindAllSubmatch(part, -1) {
		value := plainType.FindSubmatch(header[1])
		if value == nil {
			return true
		}
		mediaType, sniffs := m.label([]string{string(value[1])}, nil)
		if sniffs == always && m.guessesParts || m.documents(mediaType) != NoDocument {
			return true
		}
	}
	return m.guessesParts && !typedPart.Match(part)
}
