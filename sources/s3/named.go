package s3

import (
	"context"
	"net/http"
	"sync/atomic"

	"github.com/bulksniff/bulksniff/internal/awsconf"
	"github.com/bulksniff/bulksniff/internal/s3list"
	"github.com/bulksniff/bulksniff/internal/s3wire"
	"github.com/bulksniff/bulksniff/sources"
)

// namedItems returns the object that the URL names, if there is one in r, or its versions.
//
// One listing of img would find both img and img/, but it would wade through img.old/ too, and a policy that
// allows img/* denies it.
func (s *Source) namedItems(ctx context.Context, lister s3list.Lister, r sources.Range) ([]s3list.Item, error) {
	if s.key == "" || r.EndsBefore(s.key) || r.After >= s3list.End(s.key) {
		return nil, nil
	}
	o := s.scope.newObject(Entry{Key: s.key, Stat: sources.Stat{Size: -1}})
	err := o.lookUp(ctx)
	if err != nil && (awsconf.Refusal(err) == nil || s3wire.Transient(err)) {
		return nil, err
	}
	if hasStatus(err, http.StatusNotFound) && !lister.Versions {
		return nil, nil
	}
	var found []s3list.Item
	if err == nil {
		found = []s3list.Item{{Place: s.key, Entry: &s3wire.Entry{
			Key: s.key, Size: o.stat.Size, Modified: o.stat.Modified, ETag: o.stat.ETag, StorageClass: o.class,
		}}}
	}
	// The listing shows an object that refused the HEAD, and no folder that a store passes off as an object. It
	// also describes the object as a scan of the whole bucket would.
	listed, err := lister.Key(ctx, s.key)
	switch refusal := awsconf.Refusal(err); {
	case err == nil && (len(listed) > 0 || len(found) == 0 || found[0].Size == 0):
		return listed, nil
	case err == nil:
		return found, nil
	case refusal == nil || refusal.Transient() || lister.Versions && len(found) > 0:
		return nil, err
	}
	return found, nil
}

// An optionalListing is empty if it is denied from the start.
type optionalListing struct {
	s3list.Pager
	allowed atomic.Bool
}

func (l *optionalListing) List(ctx context.Context, q s3wire.Query) (s3wire.Page, error) {
	page, err := l.Pager.List(ctx, q)
	if err == nil {
		l.allowed.Store(true)
	} else if hasStatus(err, http.StatusForbidden) && !l.allowed.Load() {
		return s3wire.Page{}, nil
	}
	return page, err
}
