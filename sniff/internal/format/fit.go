package format

import "slices"

// A Fit says how bytes stand to a label or a name.
type Fit uint8

// The fits.
const (
	// Allows: the bytes say nothing either way.
	Allows Fit = iota
	BearsOut
	Contradicts
)

// Fit says how the bytes stand to the claim that they are in format f. No evidence is no contradiction.
func (d Detection) Fit(f *Format) Fit {
	switch {
	case d.Format == nil || f.Has(Default):
		return Allows
	case slices.ContainsFunc(d.also, f.Is):
		return BearsOut
	case f.IsText() && d.Text && d.Certainty == Guess && d.Format != f:
		return plainText.fitText(f)
	case f.IsText() && d.Format.IsText():
		return d.fitText(f)
	case f.Related(d.Format):
		return BearsOut
	case f.accepts(d.Format):
		return Allows
	case d.Certainty == Guess:
		return d.fitUnknown(f)
	}
	if shared := f.SharedContainer(d.Format); shared != nil && shared.Has(Loose) {
		return BearsOut
	} else if shared != nil && d.Certainty < Certain {
		return Allows
	}
	if f.Has(Unlisted) && d.mayBeUnlisted(f) || f.Has(Either) && !f.Has(Unlisted) && d.Text && !d.Format.IsMarkup() {
		return Allows
	}
	return Contradicts
}

// fitUnknown is for bytes that are known only to be text, or not to be.
func (d Detection) fitUnknown(f *Format) Fit {
	if f.Has(Signed) || d.Text && !f.Has(Either) {
		return Contradicts
	}
	return Allows
}

// mayBeUnlisted reports whether a label that the table lacks could be a name for these bytes.
func (d Detection) mayBeUnlisted(f *Format) bool {
	switch {
	case d.Format == Zip || d.Format == Gzip || d.Format == OLE:
		return !f.IsText()
	case f.Container != nil:
		return false
	}
	return f.Family == FamilyOther || f.Family == d.Format.Family || !f.IsText() && d.Format.IsText() && !d.Format.IsPage()
}

func (d Detection) fitText(f *Format) Fit {
	switch {
	case !f.Has(Strict):
		return BearsOut
	case f.IsMarkup() && d.Format.IsMarkup():
		return d.fitMarkup(f)
	case d.Format.Is(f) || f.accepts(d.Format) || f.SharedContainer(d.Format) == JSON:
		return BearsOut
	case f.Has(Signed) || d.Format != Text:
		return Contradicts
	case f.Is(JSON) || f.Is(XML): // Not as they should begin, but comments and templates are common.
		return Allows
	}
	return BearsOut
}

func (d Detection) fitMarkup(f *Format) Fit {
	switch {
	case f == d.Format || f == HTML:
		return BearsOut
	case f == SVG || d.Format == SVG:
		return Contradicts
	case d.Format != HTML || f == XHTML:
		return BearsOut
	case f == XML || d.Certainty < Certain:
		return Allows
	}
	return Contradicts
}

// accepts reports whether programs take bytes in format g under the label f, though it is not their name.
func (f *Format) accepts(g *Format) bool {
	for ; f != nil; f = f.Container {
		if slices.Contains(f.accepted, g) {
			return true
		}
	}
	return false
}
