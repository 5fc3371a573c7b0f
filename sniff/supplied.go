package sniff

// suppliedType is the supplied MIME type detection algorithm (section 5.1). Where that takes the last Content-Type
// header, this follows Fetch, as browsers do.
func (r Resource) suppliedType() (essence string) {
	if r.Header == nil {
		t, _ := Parse(r.Type)
		return t.essence
	}
	t, _ := Extract(r.Header["Content-Type"])
	return t.essence
}

// officialType returns the essence of the last Content-Type header, for the texts that have no parser of their own.
func (r Resource) officialType() (essence string) {
	t, _ := Parse(r.lastContentType())
	return t.essence
}

// lastContentType returns the last Content-Type header, or the type given outside HTTP.
func (r Resource) lastContentType() string {
	if r.Header == nil {
		return r.Type
	}
	if values := r.Header["Content-Type"]; len(values) > 0 {
		return values[len(values)-1]
	}
	return ""
}

// hasApacheDefault reports whether the label is, byte for byte, one that old Apache servers gave to unknown files.
func (r Resource) hasApacheDefault() bool {
	switch r.lastContentType() {
	case "text/plain", "text/plain; charset=ISO-8859-1", "text/plain; charset=iso-8859-1", "text/plain; charset=UTF-8":
		return r.Header != nil
	}
	return false
}

// saysUnknown reports whether an essence is one of those that mean "no idea".
func saysUnknown(essence string) bool {
	return essence == "unknown/unknown" || essence == "application/unknown" || essence == "*/*"
}
