package object

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awsmiddleware "github.com/aws/aws-sdk-go-v2/aws/middleware"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	smithyhttp "github.com/aws/smithy-go/transport/http"
)

// Read returns the whole state of an object. Its error may be [ErrGone] or a [Refusal].
func (b *Bucket) Read(ctx context.Context, key string) (State, error) {
	return b.read(ctx, key, true)
}

// ReadBack is [Bucket.Read] after a copy that should have given want. It saves a request where there were no tags.
func (b *Bucket) ReadBack(ctx context.Context, key string, want *State) (State, error) {
	return b.read(ctx, key, len(want.Tags) > 0)
}

func (b *Bucket) read(ctx context.Context, key string, expectTags bool) (State, error) {
	s, err := b.head(ctx, key)
	if err == nil {
		s.ACL, err = b.acl(ctx, key)
	}
	// Not every store counts the tags in its answer to a HEAD.
	if err == nil && (expectTags || s.tagCount > 0) {
		s.Tags, err = b.tags(ctx, key)
	}
	switch code(err) {
	case "NoSuchKey":
		err = ErrGone
	case "InvalidObjectState":
		err = Refusal(archived)
	}
	return s, err
}

func (b *Bucket) head(ctx context.Context, key string) (State, error) {
	out, err := call(ctx, b, b.client.HeadObject, &s3.HeadObjectInput{
		Bucket: &b.name, Key: &key, ChecksumMode: types.ChecksumModeEnabled,
	})
	switch {
	case status(err) == http.StatusNotFound:
		return State{}, ErrGone
	case status(err) == http.StatusBadRequest, status(err) == http.StatusForbidden:
		return State{}, b.explainHead(ctx, key, err)
	case err != nil:
		return State{}, err
	}
	raw, ok := awsmiddleware.GetRawResponse(out.ResultMetadata).(*smithyhttp.Response)
	if !ok || out.ContentLength == nil || aws.ToString(out.ETag) == "" {
		return State{}, refuse("the store gives no size or no ETag for it, so a copy cannot be checked")
	}
	return stateOf(raw.Header, *out.ContentLength, time.Now()), nil
}

// explainHead finds out why a HEAD failed, since its answer has no body: an expired token and a customer's key both
// give a bare 400.
func (b *Bucket) explainHead(ctx context.Context, key string, headErr error) error {
	out, err := call(ctx, b, b.client.GetObject, &s3.GetObjectInput{Bucket: &b.name, Key: &key, Range: new("bytes=0-0")})
	switch {
	case err == nil:
		return errors.Join(headErr, out.Body.Close())
	case code(err) == "InvalidObjectState":
		return Refusal(archived)
	case code(err) == "InvalidRequest" && status(err) == http.StatusBadRequest:
		return Refusal(customerKey)
	}
	return err
}

func (b *Bucket) acl(ctx context.Context, key string) (ACL, error) {
	if b.noACLs.Load() {
		return ACL{}, nil
	}
	out, err := call(ctx, b, b.client.GetObjectAcl, &s3.GetObjectAclInput{Bucket: &b.name, Key: &key})
	switch {
	case unsupported(err):
		b.noACLs.Store(true)
		return ACL{}, nil
	case denied(err):
		return ACL{}, refuse("its ACL may not be read, and a copy would reset it: allow s3:GetObjectAcl")
	case err != nil:
		return ACL{}, err
	}
	return aclOf(out), nil
}

func (b *Bucket) tags(ctx context.Context, key string) (map[string]string, error) {
	if b.noTags.Load() {
		return nil, nil
	}
	out, err := call(ctx, b, b.client.GetObjectTagging, &s3.GetObjectTaggingInput{Bucket: &b.name, Key: &key})
	switch {
	case unsupported(err):
		b.noTags.Store(true)
		return nil, nil
	case denied(err):
		return nil, refuse("its tags may not be read, and a copy could lose them: allow s3:GetObjectTagging")
	case code(err) == "NoSuchTagSet":
		return nil, nil
	case err != nil:
		return nil, err
	}
	tags := map[string]string{}
	for _, tag := range out.TagSet {
		tags[aws.ToString(tag.Key)] = aws.ToString(tag.Value)
	}
	return tags, nil
}

// FirstBytes returns up to n bytes of the object that s describes, or [ErrChanged] if another has taken its place.
func (b *Bucket) FirstBytes(ctx context.Context, key string, s *State, n int64) ([]byte, error) {
	if n = min(n, s.Size); n == 0 {
		return nil, nil
	}
	if err := b.waitTurn(ctx); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	out, err := b.client.GetObject(ctx, &s3.GetObjectInput{
		Bucket: &b.name, Key: &key, IfMatch: quoted(s.ETag), Range: new(fmt.Sprintf("bytes=0-%d", n-1)),
	})
	switch {
	case status(err) == http.StatusPreconditionFailed, status(err) == http.StatusRequestedRangeNotSatisfiable:
		return nil, ErrChanged
	case status(err) == http.StatusNotFound:
		return nil, ErrGone
	case code(err) == "InvalidObjectState":
		return nil, Refusal(archived)
	case err != nil:
		return nil, err
	}
	defer out.Body.Close()
	if out.ETag != nil && unquote(*out.ETag) != s.ETag {
		return nil, ErrChanged
	}
	first := make([]byte, n)
	if _, err := io.ReadFull(out.Body, first); err != nil {
		return nil, fmt.Errorf("reading its first bytes: %w", err)
	}
	return first, nil
}

func quoted(etag string) *string { return new(`"` + etag + `"`) }
