package s3

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/bulksniff/bulksniff/internal/awsconf"
	"github.com/bulksniff/bulksniff/internal/s3wire"
	"github.com/bulksniff/bulksniff/sources"
)

// An object is a [sources.Opener] whose calls may overlap. All reads after the first are pinned to what that one found.
type object struct {
	scope        *scope
	uri, key     string
	version      string
	class        string
	stat         sources.Stat // as listed
	noncurrent   bool
	cold         bool
	classUnknown bool
	pinned       atomic.Pointer[sources.Stat]
}

func (s *scope) newObject(e Entry) *object {
	uri := awsconf.URL(s.bucket.Name, e.Key)
	return &object{
		scope: s, uri: uri, key: uri[len(uri)-len(e.Key):], version: e.VersionID, class: e.StorageClass, stat: e.Stat,
		noncurrent: e.Noncurrent, cold: e.Cold(),
	}
}

func (o *object) describe() sources.Object {
	return sources.Object{
		Key: o.key, Name: o.key, URI: o.uri, Stat: o.stat, VersionID: o.version, Noncurrent: o.noncurrent,
		StorageClass: o.class, Endpoint: o.scope.client.session.Endpoint(), Body: o,
	}
}

// Concurrency tells the reader of an archive how many of its ranges are worth fetching at once.
func (o *object) Concurrency() int { return o.scope.client.Concurrency() }

// Open takes one request, unless the listing was wrong about the object or the store fails.
func (o *object) Open(ctx context.Context, offset, length int64) (sources.Content, error) {
	if offset < 0 {
		return sources.Content{}, errors.New("cannot read at a negative offset")
	}
	gate := o.scope.client.gate
	if err := gate.Enter(ctx); err != nil {
		return sources.Content{}, err
	}
	// The place is held through the retries, so that a failing store is not pressed harder than a working one.
	err := o.scope.fatal()
	var content sources.Content
	if err == nil {
		content, err = o.open(ctx, offset, length)
	}
	gate.Leave()
	if err != nil {
		return sources.Content{}, o.failure(ctx, err)
	}
	return content, nil
}

func (o *object) open(ctx context.Context, offset, length int64) (sources.Content, error) {
	spare := !o.scope.client.config.ReadCold
	pinned := o.pinned.Load()
	size := o.stat.Size
	if pinned != nil {
		size = pinned.Size
	}
	// No range of an empty object can be satisfied.
	if length == 0 || 0 <= size && size <= offset || spare && (o.cold || o.classUnknown && pinned == nil) {
		content, err := o.openEmpty(ctx)
		if err != nil || length == 0 || 0 <= content.Stat.Size && content.Stat.Size <= offset {
			return content, err
		}
		if spare && (o.cold || o.classUnknown && isCold(content.Header.Get(classHeader), content.Stat.Size)) {
			content.Body, content.Skipped = nil, sources.SkipColdStorage
			return content, nil
		}
	}

	content, err := o.get(ctx, offset, length)
	refusal := awsconf.Refusal(err)
	switch {
	case refusal == nil:
	case refusal.Code == "InvalidObjectState": // archived, and not restored
		if content, err = o.openEmpty(ctx); err == nil && content.Stat.Size != 0 {
			content.Body, content.Skipped = nil, sources.SkipColdStorage
		}
	case refusal.Status == http.StatusRequestedRangeNotSatisfiable: // shorter than it was listed
		if content, err = o.openEmpty(ctx); err == nil && content.Stat.Size > offset {
			return o.get(ctx, offset, length)
		}
	}
	return content, err
}

const classHeader = "X-Amz-Storage-Class"

// openEmpty returns the headers alone.
func (o *object) openEmpty(ctx context.Context) (sources.Content, error) {
	header, stat, err := o.head(ctx)
	if err == nil {
		err = o.pin(stat)
	}
	return sources.Content{Body: http.NoBody, Header: header, Stat: stat}, err
}

// lookUp fills in what a listing would have said. It must come before o is shared.
func (o *object) lookUp(ctx context.Context) error {
	header, stat, err := o.head(ctx)
	if err != nil {
		return err
	}
	o.stat, o.class = *stat, header.Get(classHeader)
	o.cold = isCold(o.class, stat.Size)
	return nil
}

func (o *object) head(ctx context.Context) (header http.Header, stat *sources.Stat, err error) {
	r := o.request()
	r.Head = true
	receive := func(resp *s3wire.Response) error {
		header, stat = storedHeader(resp.Header), o.statOf(resp.Header, resp.ContentLength)
		return nil
	}
	err = o.scope.bucket.Do(ctx, r, receive)
	if refusal := awsconf.Refusal(err); refusal == nil || refusal.Code != "" || !worthAsking(refusal.Status, o.scope.kind) {
		return header, stat, err
	}
	// The refusal of a HEAD gives no reason. That of a GET does, and may be mended. This range has no bytes to bill.
	why := o.request()
	why.Range = "bytes=9000000000000000000-"
	if reason := o.scope.bucket.Do(ctx, why, func(*s3wire.Response) error { return nil }); reason != nil &&
		!hasStatus(reason, http.StatusRequestedRangeNotSatisfiable) {
		return nil, nil, reason
	}
	err = o.scope.bucket.Do(ctx, r, receive)
	return header, stat, err
}

func worthAsking(status int, kind scopeKind) bool {
	return status == http.StatusBadRequest || status/100 == 3 || status == http.StatusForbidden && kind == namedObject
}

func (o *object) request() s3wire.Request {
	r := s3wire.Request{Key: o.key, Query: s3wire.VersionQuery(o.version), Gate: o.scope.client.gate}
	if pinned := o.pinned.Load(); pinned != nil && pinned.ETag != "" && !strings.HasPrefix(pinned.ETag, "W/") {
		r.IfMatch = `"` + pinned.ETag + `"`
	}
	return r
}

// statOf describes what a response is about. It prefers the listing's word where they agree, for its finer time.
func (o *object) statOf(header http.Header, size int64) *sources.Stat {
	stat := sources.Stat{Size: size, ETag: strings.Trim(header.Get("Etag"), `"`)}
	stat.Modified, _ = http.ParseTime(header.Get("Last-Modified")) // the zero time says that it is unknown
	if (stat.ETag == o.stat.ETag || stat.ETag == "") && (size == o.stat.Size || size < 0) && o.stat.Size >= 0 &&
		(stat.Modified.IsZero() || stat.Modified.Sub(o.stat.Modified).Abs() < time.Second) {
		return &o.stat
	}
	return new(stat)
}

var errChanged = &sources.Error{Code: sources.CodeChanged, Err: errors.New("replaced or deleted while it was being read: scan it again")}

// pin notes what the first read found, and checks the others against that, since not every store obeys If-Match.
func (o *object) pin(found *sources.Stat) error {
	if o.pinned.CompareAndSwap(nil, found) {
		return nil
	}
	first := o.pinned.Load()
	if first.ETag != found.ETag || first.Size != found.Size && min(first.Size, found.Size) >= 0 ||
		first.ETag == "" && !first.Modified.Equal(found.Modified) {
		return errChanged
	}
	return nil
}

// storedHeader drops the fields that describe this response, and not the object.
func storedHeader(header http.Header) http.Header {
	delete(header, "Content-Range")
	delete(header, "Content-Length")
	return header
}
