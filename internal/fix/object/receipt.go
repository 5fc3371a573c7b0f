package object

import (
	"context"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
)

// A Receipt is what the store says that it wrote. Any field but Key may be empty.
type Receipt struct {
	Key       string
	ETag      string
	VersionID string
	Modified  time.Time
	// Source is the version that was copied.
	Source string
}

// Several, since any of them may have been replaced by the time that one is needed.
const maxWitnesses = 8

// Confirm notes that the copy with this receipt was read back intact.
func (b *Bucket) Confirm(r Receipt) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if r.Modified.Nanosecond() != 0 && len(b.witnesses) < maxWitnesses {
		b.witnesses = append(b.witnesses, r)
	}
}

// Superseded reports whether live is provably a later write than the one that r is for.
func (b *Bucket) Superseded(ctx context.Context, r Receipt, live *State) bool {
	switch {
	case r.VersionID != "" && live.VersionID != "":
		return r.VersionID != live.VersionID
	case r.ETag != "" && r.ETag != live.ETag:
		return true
	case r.Modified.IsZero():
		return false
	case live.Modified.After(r.Modified):
		return true
	}
	// A HEAD gives whole seconds. A listing may give finer times, which count only where an intact copy shows that
	// they are the ones on the store's receipts.
	b.mu.Lock()
	witnesses := b.witnesses
	b.mu.Unlock()
	listedAlike := func(w Receipt) bool { return b.listedTime(ctx, w).Equal(w.Modified) }
	return slices.ContainsFunc(witnesses, listedAlike) && b.listedTime(ctx, r).After(r.Modified)
}

// listedTime returns the zero time unless the listing shows an object with the receipt's ETag.
func (b *Bucket) listedTime(ctx context.Context, r Receipt) time.Time {
	out, err := call(ctx, b, b.client.ListObjectsV2, &s3.ListObjectsV2Input{
		Bucket: &b.name, Prefix: &r.Key, MaxKeys: new(int32(1)), EncodingType: types.EncodingTypeUrl,
	})
	if err != nil || len(out.Contents) == 0 || unquote(aws.ToString(out.Contents[0].ETag)) != r.ETag {
		return time.Time{}
	}
	return aws.ToTime(out.Contents[0].LastModified)
}
