package verdict

// A Rule names one kind of finding.
type Rule string

// The rules.
const (
	SniffedAsDocument Rule = "sniffed-as-document"
	DisguisedDocument Rule = "disguised-document"
	ScriptSeen        Rule = "script-seen"
	Scriptable        Rule = "scriptable"
	PDF               Rule = "pdf"
	HiddenMarkup      Rule = "hidden-markup"
	WrongType         Rule = "wrong-type"
	GenericType       Rule = "generic-type"
	MissingType       Rule = "missing-type"
	EncodingMismatch  Rule = "encoding-mismatch"
	BrokenBody        Rule = "broken-body"
)
