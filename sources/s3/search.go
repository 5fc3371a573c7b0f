package s3

import (
	"context"
	"net/http"

	"github.com/bulksniff/bulksniff/internal/keyspace"
	"github.com/bulksniff/bulksniff/internal/s3wire"
	"github.com/bulksniff/bulksniff/sources"
)

const (
	// fewObjects is how many unreadable objects are better shown as rows than summed up in one message.
	fewObjects = 100
	// The search for a readable object visits so many branches in all, and so many neighbours on each level.
	searchSteps    = 200
	searchSiblings = 12
)

// canRead fetches one byte. A HEAD would not do, since it needs no right to decrypt.
func (s *scope) canRead(ctx context.Context, key, version string) bool {
	r := s3wire.Request{Key: key, Query: s3wire.VersionQuery(version), Range: "bytes=0-0", Attempts: 3}
	err := s.bucket.Do(ctx, r, func(resp *s3wire.Response) error {
		_, err := readSmall(resp, 1, false)
		return err
	})
	return err == nil || hasStatus(err, http.StatusRequestedRangeNotSatisfiable)
}

// searchReadable looks for an object that can be read, and also reports whether the scope holds only a few.
//
// Rights are given by prefix, so it tries one object on each branch of the tree of keys. It starts among the first
// key's neighbours and climbs towards the root, where it tries every branch.
func (s *scope) searchReadable(ctx context.Context) (found, few bool) {
	q := s3wire.Query{Prefix: s.prefix, Versions: s.client.config.Versions}
	page, err := s.bucket.List(ctx, q)
	if err != nil {
		return false, false
	}
	if few = !page.More && len(page.Entries) <= fewObjects; few && s.readable.Load() == nil {
		return false, true
	}
	q.MaxKeys = 10 // enough to get past a folder marker or two
	last, depth, siblings := "", keyspace.MaxKey, 0
	for range searchSteps {
		if len(page.Entries) == 0 {
			break
		}
		if s.tryOneOf(ctx, page.Entries) {
			return true, few
		}
		key := page.Entries[0].Key
		if last == "" {
			key = page.Entries[len(page.Entries)-1].Key
			last = page.Entries[0].Key
		}
		if branch := keyspace.CommonPrefix(last, key) + 1; branch < depth {
			depth, siblings = branch, 0
		} else if siblings++; siblings >= searchSiblings && s.hasKeysPast(ctx, q, key, depth-1) {
			depth, siblings = depth-1, 0
		}
		last, q.After = key, pastBranch(key, depth)
		if page, err = s.bucket.List(ctx, q); err != nil {
			break
		}
	}
	return false, few
}

func (s *scope) hasKeysPast(ctx context.Context, q s3wire.Query, key string, depth int) bool {
	if depth <= len(s.prefix) {
		return false
	}
	q.After = pastBranch(key, depth)
	page, err := s.bucket.List(ctx, q)
	return err == nil && len(page.Entries) > 0
}

// pastBranch skips the keys that share the first depth bytes of key, rounded up to a whole character.
func pastBranch(key string, depth int) string {
	for depth < min(len(key), keyspace.MaxKey) && len(keyspace.Clip(key, depth)) < depth {
		depth++
	}
	return max(key, keyspace.Past(keyspace.Clip(key, depth)))
}

// tryOneOf tries the first entry that is free to read, and remembers it if that works.
func (s *scope) tryOneOf(ctx context.Context, entries []s3wire.Entry) bool {
	for _, e := range entries {
		if e.DeleteMarker || e.Size == 0 || isCold(e.StorageClass, e.Size) {
			continue
		}
		if !s.canRead(ctx, e.Key, e.VersionID) {
			return false
		}
		s.noteReadable(s.newObject(Entry{Key: e.Key, VersionID: e.VersionID, Stat: sources.Stat{Size: e.Size}}))
		return true
	}
	return false
}
