package fixtest

import (
	"bytes"
	"crypto/md5"
	"fmt"
	"html"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// An Object is what a [Store] holds under a key. Its maps and slices are never changed in place.
type Object struct {
	Body     []byte
	Header   http.Header
	Tags     url.Values
	Public   bool
	ETag     string
	Modified time.Time
}

// A Store is one bucket in memory, under any name. Like S3, it drops whatever a copy does not restate. Its clock
// moves by a second with each write.
type Store struct {
	// IgnoreConditions makes it carry out a copy whatever its If- headers say.
	IgnoreConditions bool
	// OnCopy may alter each copy before it is stored.
	OnCopy func(*Object)

	mu      sync.Mutex
	objects map[string]Object
	uploads map[string]upload
	writes  int
}

type upload struct {
	Object
	parts map[int][]byte
}

// NewStore returns an empty store.
func NewStore() *Store { return &Store{objects: map[string]Object{}, uploads: map[string]upload{}} }

// Clone returns the objects and open uploads of s at this moment.
func (s *Store) Clone() *Store {
	c := NewStore()
	c.Restore(s)
	return c
}

// Restore gives s the objects and open uploads of from.
func (s *Store) Restore(from *Store) {
	from.mu.Lock()
	objects, uploads, writes := maps.Clone(from.objects), maps.Clone(from.uploads), from.writes
	from.mu.Unlock()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.objects, s.uploads, s.writes = objects, uploads, writes
}

// Put stores o, and returns it with its time and, unless it has one, its ETag.
func (s *Store) Put(key string, o Object) Object {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.put(key, o)
}

func (s *Store) put(key string, o Object) Object {
	if o.ETag == "" {
		o.ETag = fmt.Sprintf("%x", md5.Sum(o.Body))
	}
	s.writes++
	o.Modified = time.Unix(1_700_000_000+int64(s.writes), 0).UTC()
	s.objects[key] = o
	return o
}

// Edit changes an object in place, as a new tag or ACL does.
func (s *Store) Edit(key string, edit func(*Object)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	o := s.objects[key]
	edit(&o)
	s.objects[key] = o
}

// Delete removes an object.
func (s *Store) Delete(key string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.objects, key)
}

// Objects returns all that s holds.
func (s *Store) Objects() map[string]Object {
	s.mu.Lock()
	defer s.mu.Unlock()
	return maps.Clone(s.objects)
}

// OpenParts counts the parts of the multipart uploads that are neither complete nor aborted.
func (s *Store) OpenParts() (n int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, u := range s.uploads {
		n += len(u.parts)
	}
	return n
}

// ServeHTTP answers the requests of apply and undo, in path style.
func (s *Store) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	op, key := parse(r)
	o, exists := s.objects[key]
	id := r.URL.Query().Get("uploadId")
	u, uploading := s.uploads[id]
	switch {
	case op == Setting:
		fail(w, http.StatusNotFound, "NoSuchConfiguration")
	case id != "" && !uploading:
		fail(w, http.StatusNotFound, "NoSuchUpload")
	case op == Abort:
		delete(s.uploads, id)
		w.WriteHeader(http.StatusNoContent)
	case !exists:
		fail(w, http.StatusNotFound, "NoSuchKey")
	case !s.IgnoreConditions && !o.meets(r.Header):
		fail(w, http.StatusPreconditionFailed, "PreconditionFailed")
	case (op == Copy || op == CopyPart) && !copiesItself(r):
		fail(w, http.StatusBadRequest, "InvalidArgument")
	case op == Copy:
		c := stated(r.Header)
		if c.Body = o.Body; r.Header.Get("X-Amz-Tagging-Directive") != "REPLACE" {
			c.Tags = o.Tags
		}
		s.putCopy(w, "CopyObjectResult", key, c)
	case op == Create:
		s.writes++
		s.uploads[strconv.Itoa(s.writes)] = upload{stated(r.Header), map[int][]byte{}}
		fmt.Fprintf(w, "<InitiateMultipartUploadResult><UploadId>%d</UploadId></InitiateMultipartUploadResult>", s.writes)
	case op == CopyPart:
		first, last := 0, len(o.Body)-1
		_, _ = fmt.Sscanf(r.Header.Get("X-Amz-Copy-Source-Range"), "bytes=%d-%d", &first, &last) // no range means all
		number, _ := strconv.Atoi(r.URL.Query().Get("partNumber"))
		u.parts = maps.Clone(u.parts)
		u.parts[number] = o.Body[first : last+1]
		s.uploads[id] = u
		fmt.Fprint(w, `<CopyPartResult><ETag>"part"</ETag></CopyPartResult>`)
	case op == Complete:
		for _, number := range slices.Sorted(maps.Keys(u.parts)) {
			u.Body = append(u.Body, u.parts[number]...)
		}
		u.ETag = fmt.Sprintf("%x-%d", md5.Sum(u.Body), len(u.parts))
		delete(s.uploads, id)
		s.putCopy(w, "CompleteMultipartUploadResult", key, u.Object)
	default:
		o.serve(w, r, op)
	}
}

func (s *Store) putCopy(w http.ResponseWriter, element, key string, c Object) {
	if s.OnCopy != nil {
		s.OnCopy(&c)
	}
	c = s.put(key, c)
	fmt.Fprintf(w, `<%s><ETag>"%s"</ETag><LastModified>%s</LastModified></%[1]s>`, element, c.ETag, c.Modified.Format(time.RFC3339))
}

func copiesItself(r *http.Request) bool {
	source, err := url.QueryUnescape(r.Header.Get("X-Amz-Copy-Source"))
	return err == nil && "/"+source == r.URL.Path
}

func stated(h http.Header) Object {
	o := Object{Header: http.Header{}, Public: h.Get("X-Amz-Acl") == "public-read"}
	if tagging := h.Get("X-Amz-Tagging"); tagging != "" {
		o.Tags, _ = url.ParseQuery(tagging)
	}
	kept := []string{"Content-", "Cache-Control", "Expires", "X-Amz-Meta-", "X-Amz-Storage-", "X-Amz-Server-Side-", "X-Amz-Website-"}
	for name, values := range h {
		if name != "Content-Length" && slices.ContainsFunc(kept, func(p string) bool { return strings.HasPrefix(name, p) }) {
			o.Header[name] = values
		}
	}
	return o
}

// meets ignores the time, as AWS does when the ETag matches.
func (o *Object) meets(h http.Header) bool {
	other := func(name string) bool { return h.Get(name) != "" && h.Get(name) != `"`+o.ETag+`"` }
	return !other("If-Match") && !other("X-Amz-Copy-Source-If-Match")
}

func (o *Object) serve(w http.ResponseWriter, r *http.Request, op Op) {
	const grant = `<Grant><Grantee>%s</Grantee><Permission>%s</Permission></Grant>`
	switch op {
	case GetACL:
		fmt.Fprintf(w, "<AccessControlPolicy><Owner><ID>me</ID></Owner><AccessControlList>"+grant, "<ID>me</ID>", "FULL_CONTROL")
		if o.Public {
			fmt.Fprintf(w, grant, "<URI>http://acs.amazonaws.com/groups/global/AllUsers</URI>", "READ")
		}
		fmt.Fprint(w, "</AccessControlList></AccessControlPolicy>")
	case GetTags:
		fmt.Fprint(w, "<Tagging><TagSet>")
		for name := range o.Tags {
			fmt.Fprintf(w, "<Tag><Key>%s</Key><Value>%s</Value></Tag>", html.EscapeString(name), html.EscapeString(o.Tags.Get(name)))
		}
		fmt.Fprint(w, "</TagSet></Tagging>")
	default:
		w.Header().Set("ETag", `"`+o.ETag+`"`)
		http.ServeContent(w, r, "", o.Modified, bytes.NewReader(o.Body))
		maps.Copy(w.Header(), o.Header) // afterwards, so that they do not sway ServeContent; Server sends them
	}
}
