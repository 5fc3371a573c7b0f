package object

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/bulksniff/bulksniff/internal/awsconf"
)

// A Rewrite is a change that [Bucket.Check] has passed.
type Rewrite struct {
	Key      string
	From, To *State
	// Uploading is told the id of a multipart upload before any part is copied. Its error ends the rewrite.
	Uploading func(id string) error
}

// Rewrite copies an object onto itself, if it is still in the state r.From. After any error but an [UnsureError]
// the object is as it was.
//
// The write is sent once. A blind retry would run its conditions against the first try's result, so the caller must
// look at the object before it tries again. Once the write is sent, cancelling ctx does not abandon it.
func (b *Bucket) Rewrite(ctx context.Context, r Rewrite) (Receipt, error) {
	header, err := b.restate(r.To)
	if err != nil {
		return Receipt{}, err
	}
	if r.From.Size > b.opts.MultipartAbove {
		// MinIO cannot checksum a copied part, and Garage takes none from a tiny object. A single copy is then worth
		// a try: a store that finds it too large refuses it.
		if receipt, err := b.copyInParts(ctx, r, header); !errors.Is(err, errNoParts) {
			return receipt, err
		}
	}
	return b.copyWhole(ctx, r, header)
}

func (b *Bucket) copyWhole(ctx context.Context, r Rewrite, header http.Header) (Receipt, error) {
	in := &s3.CopyObjectInput{
		Bucket: &b.name, Key: &r.Key, CopySource: b.source(r.Key), MetadataDirective: types.MetadataDirectiveReplace,
		CopySourceIfMatch: quoted(r.From.ETag), IfMatch: quoted(r.From.ETag),
	}
	if !maps.Equal(r.From.Tags, r.To.Tags) { // otherwise the store carries them over, with any last-moment edit
		in.TaggingDirective, in.Tagging = types.TaggingDirectiveReplace, new(encodeTags(r.To.Tags))
	}
	if r.From.Checksum.Algorithm != r.To.Checksum.Algorithm {
		in.ChecksumAlgorithm = types.ChecksumAlgorithm(r.To.Checksum.Algorithm)
	}
	if !r.From.Modified.IsZero() {
		in.CopySourceIfUnmodifiedSince = &r.From.Modified // for an upload of the same bytes, which keeps the ETag
	}
	for {
		if err := b.lastLook(ctx, r); err != nil {
			return Receipt{}, err
		}
		out, err := write(ctx, b.client.CopyObject, in, withHeaders(header))
		if errors.Is(err, ErrChanged) && in.CopySourceIfUnmodifiedSince != nil {
			// Some stores compare the time with a finer one than they show. The next look tells if that is all.
			in.CopySourceIfUnmodifiedSince = nil
			continue
		}
		if unsupported(err) && in.IfMatch != nil {
			in.IfMatch = nil // the condition on the source remains
			continue
		}
		if err != nil {
			return Receipt{}, err
		}
		receipt := Receipt{Key: r.Key, VersionID: versionID(aws.ToString(out.VersionId)), Source: versionID(aws.ToString(out.CopySourceVersionId))}
		if result := out.CopyObjectResult; result != nil {
			receipt.ETag, receipt.Modified = unquote(aws.ToString(result.ETag)), aws.ToTime(result.LastModified)
		}
		return receipt, nil
	}
}

// lastLook checks what no condition covers: an ETag ignores metadata, and some stores ignore conditions. It takes
// the write's turn first, so that nothing waits between the look and the write.
func (b *Bucket) lastLook(ctx context.Context, r Rewrite) error {
	if err := b.waitTurn(ctx); err != nil {
		return err
	}
	now, err := b.head(ctx, r.Key)
	if err == nil && (!now.SameWrite(r.From) || now.Obstacle != "") {
		return ErrChanged
	}
	if err != nil {
		return err
	}
	return ctx.Err()
}

// write sends, once, the request that replaces the object, and waits for its answer whatever happens to ctx.
func write[In, Out any](ctx context.Context, op operation[In, Out], in *In, opts ...func(*s3.Options)) (*Out, error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), CopyTimeout)
	defer cancel()
	out, err := op(ctx, in, append(opts, noRetry)...)
	if err != nil {
		return nil, afterWrite(err)
	}
	return out, nil
}

func noRetry(o *s3.Options) { o.Retryer, o.RetryMaxAttempts = aws.NopRetryer{}, 0 }

// restate returns the headers that give a copy the state s.
func (b *Bucket) restate(s *State) (http.Header, error) {
	h := http.Header{}
	maps.Copy(h, s.Header)
	if !b.opts.Custom {
		// Left unsaid, these would take the bucket's defaults.
		if s.Value(encryption) == "" {
			h.Set(encryption, "AES256")
		}
		if s.Value(encryption) == "aws:kms" && s.Value(bucketKey) == "" {
			h.Set(bucketKey, "false")
		}
	}
	return h, s.ACL.restate(h)
}

func (b *Bucket) source(key string) *string { return new(b.name + "/" + awsconf.EscapeKey(key)) }

func encodeTags(tags map[string]string) string {
	query := url.Values{}
	for key, value := range tags {
		query.Set(key, value)
	}
	return strings.ReplaceAll(query.Encode(), "+", "%20")
}
