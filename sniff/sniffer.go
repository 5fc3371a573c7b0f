package sniff

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
)

// A Resource is something to sniff.
type Resource struct {
	// Header holds the response's headers, under canonical keys. It is nil unless the resource came over HTTP.
	Header http.Header
	// Type is the MIME type that the file system or another protocol gave, if any. It counts only if Header is nil.
	Type string
	// Name is the file name or path. Only [IE] looks at it.
	Name string
	// Data is the start of the body, after any Content-Encoding is undone. [HeaderSize] bytes are enough.
	Data []byte
}

// A Sniffer stands for a user agent. The zero value follows the WHATWG standard in a browsing context. It is safe for
// concurrent use.
type Sniffer struct {
	Algorithm Algorithm
	Context   Context

	// Supports says whether the user agent can present an image, audio or video type, given its essence. Nil
	// supports them all.
	Supports func(essence string) bool
	// Strict says that the user agent does not wish to sniff. It sets the no-sniff flag of [WHATWG] and [WHATWG2014],
	// and the strict mode of [Abarth2010]. The other texts have no such setting.
	Strict bool
	// Registry stands for the Windows registry that [IE] consults. Nil means [DefaultRegistry].
	Registry Registry
}

// Validate reports an unknown algorithm or context, or a context for which the algorithm has no rules.
func (s Sniffer) Validate() error {
	algorithm, context := cmp.Or(s.Algorithm, WHATWG), cmp.Or(s.Context, ContextBrowsing)
	if err := cmp.Or(checkOneOf(algorithm, "algorithm", Algorithms()), checkOneOf(context, "context", Contexts())); err != nil {
		return err
	}
	if has := algorithm.Contexts(); !slices.Contains(has, context) {
		return fmt.Errorf("algorithm %s has no rules for the %s context: use the context %s, or the algorithm %s",
			algorithm, context, choices(has), WHATWG)
	}
	return nil
}

// Sniff computes the MIME type of a resource. The result is undefined if s does not pass [Sniffer.Validate].
func (s Sniffer) Sniff(r Resource) Result {
	r.Data = r.Data[:min(len(r.Data), s.Algorithm.Limit())]
	s.Context = cmp.Or(s.Context, ContextBrowsing)
	switch browsing := s.Context == ContextBrowsing; {
	case s.Algorithm == WHATWG || s.Algorithm == "":
		return s.whatwg(r)
	case s.Algorithm == WHATWG2014:
		return s.whatwg2014(r)
	case s.Algorithm == Abarth2010 && (browsing || s.Context == ContextImage):
		return s.abarth2010(r)
	case s.Algorithm == HTML5 && (browsing || s.Context == ContextImage):
		return s.html5(r)
	case s.Algorithm == IE && browsing:
		return s.ie(r)
	case s.Algorithm == FirefoxFeed && browsing:
		return firefoxFeed(r)
	case s.Algorithm == IE7Feed && browsing:
		return ie7Feed(r)
	}
	return noRules
}

var noRules = Result{Step: Step{Reason: "the algorithm has no rules for this context"}}

func (s Sniffer) supports(essence string) bool { return s.Supports == nil || s.Supports(essence) }
