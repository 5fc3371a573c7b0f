package verdict

import (
	"strings"

	"github.com/bulksniff/bulksniff/sniff"
	"github.com/bulksniff/bulksniff/sniff/internal/ascii"
	"github.com/bulksniff/bulksniff/sniff/internal/format"
)

const (
	contentType        = "Content-Type"
	contentEncoding    = "Content-Encoding"
	contentDisposition = "Content-Disposition"
)

// withParameters carries over the parameters that are still true under the new type.
func (o *object) withParameters(t truth) string {
	parts := []string{t.spelling}
	for name, value := range o.labelType.Parameters() {
		var applies bool
		switch name {
		case "charset":
			applies = t.format.IsText() && !ascii.EqualFold(value, "binary")
		case "codecs":
			applies = t.format.Family == format.FamilyMedia
		case "header":
			applies = t.format.Type == "text/csv"
		case "name":
			applies = true
		}
		// A comma could start a second type for an engine that ignores quotes.
		if applies && value != "" && !strings.Contains(t.spelling, name+"=") && (name == "codecs" || !strings.Contains(value, ",")) {
			parts = append(parts, parameter(name, value))
		}
	}
	return strings.Join(parts, "; ")
}

// parameter quotes a value only where it must.
func parameter(name, value string) string {
	const holder = "a/b;"
	quoted := `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(value) + `"`
	t, _ := sniff.Parse(holder + name + "=" + quoted)
	return strings.TrimPrefix(t.String(), holder)
}

// attachment keeps the file name of the stored Content-Disposition.
func (o *object) attachment() string {
	if values := o.Header[contentDisposition]; len(values) > 0 {
		at := strings.Index(ascii.Lower(values[0]), "filename")
		if at >= 0 && strings.Contains(values[0][at:], "=") {
			return "attachment; " + values[0][at:]
		}
	}
	return "attachment"
}

func (o *object) isDownload() bool { return isAttachment(o.header[contentDisposition]) }

func isAttachment(values []string) bool {
	for _, value := range values {
		kind, _, _ := strings.Cut(value, ";")
		if !ascii.EqualFold(strings.Trim(kind, " \t"), "attachment") {
			return false
		}
	}
	return len(values) > 0
}
