// Package object reads all that S3 stores about an object, and writes it back by copying the object onto itself.
package object

import (
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// The headers that have rules of their own.
const (
	ContentType        = "Content-Type"
	ContentEncoding    = "Content-Encoding"
	ContentDisposition = "Content-Disposition"

	storageClass = "X-Amz-Storage-Class"
	encryption   = "X-Amz-Server-Side-Encryption"
	bucketKey    = "X-Amz-Server-Side-Encryption-Bucket-Key-Enabled"
	userMetadata = "X-Amz-Meta-"
)

// restated lists the headers, besides user metadata, that a copy drops unless it is sent them again.
var restated = []string{
	ContentType, ContentEncoding, ContentDisposition, "Content-Language", "Cache-Control", "Expires",
	"X-Amz-Website-Redirect-Location", storageClass, encryption, bucketKey,
	"X-Amz-Server-Side-Encryption-Aws-Kms-Key-Id", "X-Amz-Server-Side-Encryption-Context",
}

// A State is an object at one moment. Its JSON is part of the journal's format.
type State struct {
	ETag      string    `json:"etag"`
	Size      int64     `json:"size"`
	Modified  time.Time `json:"modified"`
	VersionID string    `json:"version_id,omitempty"`
	Checksum  Checksum  `json:"checksum,omitzero"`

	// Header holds what a copy must restate, as the store sent it.
	Header http.Header       `json:"headers"`
	ACL    ACL               `json:"acl,omitzero"`
	Tags   map[string]string `json:"tags,omitempty"`

	// Obstacle says why the object cannot be copied without loss.
	Obstacle string `json:"obstacle,omitempty"`

	tagCount int
}

// A Checksum is the store's own digest of the bytes.
type Checksum struct {
	Algorithm string `json:"algorithm"`
	Value     string `json:"value"`
	// Composite says that Value is a digest of the parts' digests, so it depends on where the parts were cut.
	Composite bool `json:"composite,omitzero"`
}

// stateOf reads the answer to a HEAD. It works on the raw headers because the SDK's fields drop a second value and
// an Expires that is not a date.
func stateOf(h http.Header, size int64, now time.Time) State {
	s := State{
		ETag:      unquote(h.Get("ETag")),
		Size:      size,
		VersionID: versionID(h.Get("X-Amz-Version-Id")),
		Header:    http.Header{},
		Obstacle:  obstacleIn(h, now),
	}
	s.Modified, _ = http.ParseTime(h.Get("Last-Modified"))
	s.tagCount, _ = strconv.Atoi(h.Get("X-Amz-Tagging-Count"))
	for _, name := range slices.Sorted(maps.Keys(h)) {
		values := h[name]
		algorithm, isChecksum := strings.CutPrefix(name, "X-Amz-Checksum-")
		switch {
		case isChecksum && algorithm != "Type" && algorithm != "Algorithm" && algorithm != "Mode":
			composite := h.Get("X-Amz-Checksum-Type") == "COMPOSITE" || strings.Contains(values[0], "-")
			s.Checksum = Checksum{strings.ToUpper(algorithm), values[0], composite}
		case name == ContentType || strings.HasPrefix(strings.ToLower(name), strings.ToLower(userMetadata)):
			s.Header[name] = values
		case slices.Contains(restated, name) && !meansAbsent(name, strings.Join(values, "")):
			s.Header[name] = values
		}
	}
	return s
}

func meansAbsent(name, value string) bool {
	return value == "" || name == storageClass && value == "STANDARD" || name == bucketKey && value == "false"
}

func unquote(etag string) string { return strings.Trim(etag, `"`) }

// versionID drops the id that stores give the one version of an unversioned object.
func versionID(id string) string {
	if id == "null" {
		return ""
	}
	return id
}

// Value returns a header as a scan's row gives it: several values joined by ", ".
func (s *State) Value(name string) string { return strings.Join(s.Header[name], ", ") }

// With returns s with one header replaced, or removed if value is empty.
func (s State) With(name, value string) State {
	s.Header = s.Header.Clone()
	delete(s.Header, name)
	if value != "" {
		s.Header[name] = []string{value}
	}
	return s
}

// SameWrite reports whether s and o are the same upload or copy, as far as a HEAD can tell.
func (s *State) SameWrite(o *State) bool {
	return s.ETag == o.ETag && s.Size == o.Size && s.VersionID == o.VersionID && s.Modified.Equal(o.Modified) &&
		maps.EqualFunc(s.Header, o.Header, slices.Equal)
}

// Same reports whether s and o are the same write, and nothing that can change in place has changed.
func (s *State) Same(o *State) bool {
	return s.SameWrite(o) && s.ACL.equal(o.ACL) && maps.Equal(s.Tags, o.Tags)
}

// OtherBytes reports whether the sizes or digests prove that s and o hold different bytes. A new ETag alone does
// not: a copy gets one if it is cut into other parts or encrypted with KMS.
func (s *State) OtherBytes(o *State) bool {
	a, b := s.Checksum, o.Checksum
	return s.Size != o.Size ||
		s.ETag != o.ETag && s.etagIsMD5() && o.etagIsMD5() ||
		a.Algorithm == b.Algorithm && !a.Composite && !b.Composite && a.Value != b.Value
}

func (s *State) etagIsMD5() bool {
	return len(s.ETag) == 32 && strings.Trim(s.ETag, "0123456789abcdef") == "" &&
		!s.usesKMS() && s.Value(storageClass) != "EXPRESS_ONEZONE"
}

func (s *State) usesKMS() bool { return strings.HasPrefix(s.Value(encryption), "aws:kms") }
