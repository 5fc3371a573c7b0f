package active

import (
	"encoding/xml"
	"html"
	"maps"
	"regexp"
	"strings"
)

// A DTD can add attributes and namespaces to elements, and whole elements to the text. The one inert form is what
// Illustrator writes: an external DTD, which browsers do not fetch, and entities that stand for plain text.
const (
	literal     = `("[^"<>]*"|'[^'<>]*')`
	plainEntity = `<!ENTITY\s+[\w.-]+\s+("[^"<>&%]*"|'[^'<>&%]*')\s*>`
	// maxEntity and maxEntities keep references from multiplying the work.
	maxEntity, maxEntities = 1024, 1024
)

var (
	inertDoctype = regexp.MustCompile(`^DOCTYPE\s+[\w:.-]+(\s+(SYSTEM|PUBLIC\s+` + literal + `)\s+` + literal + `)?` +
		`\s*(\[(\s|` + plainEntity + `)*\]\s*)?$`)
	entityDeclaration = regexp.MustCompile(`<!ENTITY\s+([\w.-]+)\s+("[^"]*"|'[^']*')`)
)

func (s *xmlScan) doctype(text string) {
	if s.sawDoctype || s.inEntity || s.depth > 0 {
		s.doubt("XML that is not well formed")
		return
	}
	s.sawDoctype = true
	if !inertDoctype.MatchString(text) {
		s.doubt("a DTD that can change the markup")
	}
	entities := map[string]string{}
	declarations := entityDeclaration.FindAllStringSubmatch(text, maxEntities)
	if len(declarations) == maxEntities {
		s.doubt("too many entities to inspect")
	}
	for _, d := range declarations {
		name, value := d[1], html.UnescapeString(d[2][1:len(d[2])-1])
		if _, declared := entities[name]; declared { // the first one binds
			continue
		}
		if strings.Contains(value, "<") {
			_ = s.scanXML(&input{f: s.findings, r: strings.NewReader(value), isXML: true}, true) // already in doubt
		}
		if len(value) > maxEntity {
			s.doubt("an entity too long to inspect")
			value = ""
		}
		entities[name] = value
		s.source.entityCost = max(s.source.entityCost, len(value))
	}
	if strings.Contains(text, "XHTML") {
		own := entities
		entities = maps.Clone(xml.HTMLEntity)
		maps.Copy(entities, own)
	}
	s.decoder.Entity = entities
}
