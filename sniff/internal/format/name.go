package format

import (
	"github.com/bulksniff/bulksniff/sniff/internal/ascii"
)

// Extension returns the last extension of a key or path, in lower case and with its dot, or "".
func Extension(name string) string {
	for i := len(name) - 1; i >= 0 && name[i] != '/'; i-- {
		if name[i] == '.' {
			return ascii.Lower(name[i:])
		}
	}
	return ""
}

// Decompressed returns what a name becomes once the compression that it announces is undone, and whether it announces
// any.
func Decompressed(name string) (string, bool) {
	ext := Extension(name)
	stem := name[:len(name)-len(ext)]
	switch ext {
	case ".gz", ".gzip", ".br", ".zst", ".zz":
		return stem, true
	case ".tgz", ".tzst":
		return stem + ".tar", true
	case ".svgz":
		return stem + ".svg", true
	}
	return name, false
}

// Names gives extensions their meanings. Its entries overrule the table's, so nil is the table alone. A key is an
// extension, or two such as ".js.map".
type Names map[string]*Format

// Key returns the entry of n that applies to a name, or "".
func (n Names) Key(name string) string {
	if len(n) == 0 {
		return ""
	}
	ext := Extension(name)
	if double := Extension(name[:len(name)-len(ext)]) + ext; n[double] != nil {
		return double
	} else if n[ext] != nil {
		return ext
	}
	return ""
}

// Format returns the format that a name claims, or nil. Where its extension has several meanings, the bytes choose.
func (n Names) Format(name string, d Detection) *Format {
	if key := n.Key(name); key != "" {
		return n[key]
	}
	m := table.byExtension[Extension(name)]
	if len(m.possible) == 1 && m.usual != nil || d.Format == nil {
		return m.usual
	}
	for _, f := range m.possible {
		if !d.Format.IsVague() && d.Certainty > Guess && f.Related(d.Format) {
			return f
		}
	}
	for _, f := range m.possible {
		if d.Fit(f) == BearsOut {
			return f
		}
	}
	// A video segment that is encrypted has no signature, but it is still not TypeScript.
	for _, f := range m.possible {
		if m.usual != nil && f.IsText() == d.Text && d.Fit(f) == Allows {
			return f
		}
	}
	return m.usual
}
