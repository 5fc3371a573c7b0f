package shard

import (
	"context"
	"strings"

	"github.com/bulksniff/bulksniff/internal/awsconf"
	"github.com/bulksniff/bulksniff/internal/s3wire"
)

// Pages returns the listing of an s3:// URL for [Probe], at no more than rate requests a second if that is not 0. The
// caller closes the session.
func Pages(session *awsconf.Session, url string, versions bool, rate float64) (PageFunc, error) {
	name, prefix, err := awsconf.ParseURL(url)
	if err != nil {
		return nil, err
	}
	if prefix != "" {
		prefix = strings.TrimSuffix(prefix, "/") + "/"
	}
	bucket := s3wire.New(session, rate).Bucket(name)
	return func(ctx context.Context, after string) ([]string, bool, error) {
		for query := (s3wire.Query{Prefix: prefix, After: after, Versions: versions}); ; {
			page, err := bucket.List(ctx, query)
			if err != nil {
				return nil, false, session.Explain(err, "s3:ListBucket")
			}
			if query = page.Next; len(page.Entries) > 0 || !page.More {
				keys := make([]string, len(page.Entries))
				for i, entry := range page.Entries {
					keys[i] = entry.Key
				}
				return keys, page.More, nil
			}
		}
	}, nil
}
