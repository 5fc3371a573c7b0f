package object

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// DefaultTypes are what stores put in place of an absent or empty Content-Type.
var DefaultTypes = []string{"binary/octet-stream", "application/octet-stream"}

// A Note names a difference that no request can avoid, and that does no harm.
type Note string

// The differences that [Compare] lets pass.
const (
	NoteDefaultType Note = "the store keeps no absent or empty Content-Type, and filled in its default"
	NoteEncrypted   Note = "the store added its default encryption (AES256)"
	NoteChecksum    Note = "the store gave the new version no checksum, and keeps that with the old version only"
	NoteChunked     Note = "the store does not take aws-chunked as a Content-Encoding, and dropped it"
)

// Compare lists how got falls short of want, leaving aside what tells one write from the next.
func Compare(want, got *State) (differences []string, notes []Note) {
	differ := func(what, is, not string) {
		differences = append(differences, fmt.Sprintf("%s is %s, not %s", what, is, not))
	}
	names := slices.AppendSeq(slices.Collect(maps.Keys(want.Header)), maps.Keys(got.Header))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if slices.Equal(want.Header[name], got.Header[name]) {
			continue
		}
		if note := excuse(name, want.Value(name), got.Value(name)); note != "" {
			notes = append(notes, note)
			continue
		}
		differ(name, Describe(got.Header[name]), Describe(want.Header[name]))
	}
	switch {
	case want.Checksum.Algorithm == "", want.Checksum.Algorithm == got.Checksum.Algorithm:
	case got.Checksum.Algorithm == "" && got.VersionID != "" && got.VersionID != want.VersionID:
		notes = append(notes, NoteChecksum) // MinIO does so whatever it is asked
	default:
		differ("the checksum algorithm", strconv.Quote(got.Checksum.Algorithm), strconv.Quote(want.Checksum.Algorithm))
	}
	if want.ACL.Owner != got.ACL.Owner {
		differ("the owner", strconv.Quote(got.ACL.Owner), strconv.Quote(want.ACL.Owner))
	}
	if !slices.Equal(want.ACL.Grants, got.ACL.Grants) {
		differ("the ACL", fmt.Sprint(got.ACL.Grants), fmt.Sprint(want.ACL.Grants))
	}
	if !maps.Equal(want.Tags, got.Tags) {
		differ("the tag set", strconv.Quote(encodeTags(got.Tags)), strconv.Quote(encodeTags(want.Tags)))
	}
	if got.Obstacle != "" && got.Obstacle != want.Obstacle {
		differences = append(differences, "now "+got.Obstacle)
	}
	return differences, notes
}

func excuse(name, want, got string) Note {
	switch {
	case name == ContentType && want == "" && (got == "" || slices.Contains(DefaultTypes, got)):
		return NoteDefaultType
	case name == encryption && want == "" && got == "AES256":
		return NoteEncrypted
	case name == ContentEncoding:
		wanted, chunked := WithoutChunked(want)
		if have, _ := WithoutChunked(got); chunked && have == wanted {
			return NoteChunked
		}
	}
	return ""
}

// Describe shows a header's values to a person.
func Describe(values []string) string {
	if len(values) == 0 {
		return "absent"
	}
	quoted := make([]string, len(values))
	for i, v := range values {
		quoted[i] = strconv.Quote(v)
	}
	return strings.Join(quoted, " and ")
}

// WithoutChunked takes aws-chunked out of a Content-Encoding, and reports whether it was there. It names the framing
// of an upload; some stores keep it by mistake, and most drop it from a copy.
func WithoutChunked(encoding string) (rest string, found bool) {
	var kept []string
	for coding := range strings.SplitSeq(encoding, ",") {
		if coding = strings.TrimSpace(coding); strings.EqualFold(coding, "aws-chunked") {
			found = true
		} else if coding != "" {
			kept = append(kept, coding)
		}
	}
	return strings.Join(kept, ", "), found
}
