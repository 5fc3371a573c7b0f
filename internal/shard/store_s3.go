package shard

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/bulksniff/bulksniff/internal/awsconf"
	"github.com/bulksniff/bulksniff/sources"
)

// An object is one key of a bucket, with the client that reaches it.
type object struct {
	client      *s3.Client
	session     *awsconf.Session
	bucket, key *string
}

func (s *Store) object(ctx context.Context, url string) (*object, error) {
	bucket, key, err := awsconf.ParseURL(url)
	if err != nil {
		return nil, err
	}
	if key == "" || strings.HasSuffix(key, "/") {
		return nil, fmt.Errorf("%s is a folder: name a file in it", url)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.session == nil {
		if s.session, err = awsconf.Load(ctx, s.settings); err != nil {
			return nil, err
		}
	}
	client, err := s.session.Client(ctx, bucket)
	return &object{client, s.session, &bucket, &key}, err
}

// failure marks what a later attempt may not meet again, so that the engine is told to retry.
func (o *object) failure(verb string, err error, permission string) error {
	explained := fmt.Errorf("cannot %s %s: %w", verb, awsconf.URL(*o.bucket, *o.key), o.session.Explain(err, permission))
	if refusal := awsconf.Refusal(err); refusal == nil || refusal.Transient() {
		return &sources.Error{Code: sources.CodeUnavailable, Err: explained}
	}
	return explained
}

func (s *Store) openObject(ctx context.Context, url string) (io.ReadCloser, error) {
	o, err := s.object(ctx, url)
	if err != nil {
		return nil, err
	}
	out, err := o.client.GetObject(ctx, &s3.GetObjectInput{Bucket: o.bucket, Key: o.key})
	if err == nil {
		return download{out.Body, o}, nil
	}
	if refusal := awsconf.Refusal(err); refusal != nil && refusal.Status == http.StatusNotFound && refusal.Code != "NoSuchBucket" {
		return nil, &fs.PathError{Op: "open", Path: url, Err: fs.ErrNotExist}
	}
	// Without the right to list, S3 answers "denied" for a key that is not there.
	return nil, o.failure("read", err, "s3:GetObject and s3:ListBucket")
}

// A download says that it is worth trying again if it breaks off.
type download struct {
	io.ReadCloser
	object *object
}

func (d download) Read(p []byte) (int, error) {
	n, err := d.ReadCloser.Read(p)
	if err != nil && err != io.EOF { //nolint:errorlint // io.EOF is never wrapped
		err = d.object.failure("read", err, "s3:GetObject")
	}
	return n, err
}

func (s *Store) putObject(ctx context.Context, url string, data *io.SectionReader, mode putMode) error {
	o, err := s.object(ctx, url)
	if err != nil {
		return err
	}
	contentType := "application/json"
	if strings.HasSuffix(url, ".jsonl") {
		contentType = "application/x-ndjson"
	}
	if data.Size() > s.partSize {
		err = o.putParts(ctx, data, contentType, s.partSize)
	} else {
		err = o.putWhole(ctx, data, contentType, mode)
	}
	if refusal := awsconf.Refusal(err); refusal != nil && refusal.Status == http.StatusPreconditionFailed {
		return fs.ErrExist
	} else if err != nil {
		return o.failure("write", err, "s3:PutObject")
	}
	return nil
}

func (o *object) putWhole(ctx context.Context, data *io.SectionReader, contentType string, mode putMode) error {
	for attempt := 1; ; attempt++ {
		input := &s3.PutObjectInput{Bucket: o.bucket, Key: o.key, ContentType: &contentType, Body: io.NewSectionReader(data, 0, data.Size())}
		if mode == keepExisting {
			input.IfNoneMatch = new("*")
		}
		_, err := o.client.PutObject(ctx, input)
		switch refusal := awsconf.Refusal(err); {
		case refusal == nil || mode != keepExisting || attempt == 8:
			return err
		case refusal.Status == http.StatusNotImplemented:
			mode = replace
		case refusal.Status == http.StatusConflict: // another task is writing the same key
			time.Sleep(awsconf.Backoff(attempt))
		default:
			return err
		}
	}
}

func (o *object) putParts(ctx context.Context, data *io.SectionReader, contentType string, partSize int64) (err error) {
	upload, err := o.client.CreateMultipartUpload(ctx, &s3.CreateMultipartUploadInput{Bucket: o.bucket, Key: o.key, ContentType: &contentType})
	if err != nil {
		return err
	}
	defer func() {
		if err != nil {
			ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
			defer cancel()
			// The upload's own failure is the one to report.
			_, _ = o.client.AbortMultipartUpload(ctx, &s3.AbortMultipartUploadInput{Bucket: o.bucket, Key: o.key, UploadId: upload.UploadId})
		}
	}()
	var parts []types.CompletedPart
	for offset := int64(0); offset < data.Size(); offset += partSize {
		number := new(int32(len(parts) + 1))
		part, err := o.client.UploadPart(ctx, &s3.UploadPartInput{
			Bucket: o.bucket, Key: o.key, UploadId: upload.UploadId, PartNumber: number,
			Body: io.NewSectionReader(data, offset, min(partSize, data.Size()-offset)),
		})
		if err != nil {
			return err
		}
		parts = append(parts, types.CompletedPart{PartNumber: number, ETag: part.ETag})
	}
	_, err = o.client.CompleteMultipartUpload(ctx, &s3.CompleteMultipartUploadInput{
		Bucket: o.bucket, Key: o.key, UploadId: upload.UploadId, MultipartUpload: &types.CompletedMultipartUpload{Parts: parts},
	})
	return err
}

func (s *Store) removeObject(ctx context.Context, url string) error {
	o, err := s.object(ctx, url)
	if err == nil {
		_, err = o.client.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: o.bucket, Key: o.key})
	}
	return err
}
