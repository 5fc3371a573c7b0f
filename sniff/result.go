package sniff

// A Result is a computed MIME type and the reason for it.
type Result struct {
	// Essence is the computed type and subtype in lower case, or "" where the text leaves them undefined.
	Essence string
	// Step is the step that decided.
	Step Step
	// Evidence names what was found in the bytes, such as "the PNG signature". It is "" if they did not decide.
	Evidence string
	// Span is where in [Resource.Data] that was found.
	Span Span
}

// Is reports whether the computed type belongs to a group of the current standard, such as [GroupScriptable].
func (r Result) Is(g Group) bool { return g.Has(r.Essence) }

// A Step is a place in an algorithm's text.
type Step struct {
	// Ref finds the step in the text, such as "§7.1 step 9".
	Ref string
	// Reason says in plain words why the step applied.
	Reason string
}

// A Span is the range of bytes from Start up to, but not including, End.
type Span struct{ Start, End int }

// decide returns a result that the bytes had no part in.
func decide(essence, ref, reason string) Result {
	return Result{Essence: essence, Step: Step{ref, reason}}
}

// Reasons that several texts share.
const (
	whyXML        = "the label is an XML type, which is never sniffed"
	whyNoSniff    = "sniffing is turned off, so the label stands"
	whyImage      = "the label is an image type, and the bytes have an image signature"
	whyMedia      = "the label is an audio or video type, and the bytes have such a signature"
	whyStands     = "no step overrides the label"
	whyUnlabeled  = "there is no usable label, and the bytes have a signature"
	whyText       = "there is no usable label, no signature and no binary data byte"
	whyBinary     = "there is no usable label and no signature, and the bytes are not text"
	whyPlainBOM   = "the label is a server's default text/plain, and the bytes start with a byte order mark"
	whyPlainText  = "the label is a server's default text/plain, and no byte is binary"
	whyPlainWrong = "the label is a server's default text/plain, but the bytes are not text"

	whyImageSignature   = "it is taken for an image, and the bytes have an image signature"
	whyNoImageSignature = "it is taken for an image, but the bytes have no image signature that the text knows"
)
