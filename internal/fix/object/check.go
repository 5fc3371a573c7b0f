package object

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"golang.org/x/net/http/httpguts"

	"github.com/bulksniff/bulksniff/internal/text"
)

const (
	archived    = "it is archived, and a copy would need a restore and start a new archive term"
	customerKey = "it is encrypted with a customer's key (SSE-C), which a copy would need"
	locked      = "it is locked (%s), and the lock would not pass to the copy"
)

// obstacleIn finds, in the answer to a HEAD, something that a copy cannot keep.
func obstacleIn(h http.Header, now time.Time) string {
	until := h.Get("X-Amz-Object-Lock-Retain-Until-Date")
	end, err := time.Parse(time.RFC3339, until)
	switch missing := h.Get("X-Amz-Missing-Meta"); {
	case Archived(h.Get(storageClass)), h.Get("X-Amz-Archive-Status") != "":
		return archived
	case h.Get("X-Amz-Server-Side-Encryption-Customer-Algorithm") != "":
		return customerKey
	case missing != "" && missing != "0":
		return "it has user metadata that the store cannot show (x-amz-missing-meta), and a copy would drop it"
	case h.Get("X-Amz-Object-Lock-Legal-Hold") == "ON":
		return fmt.Sprintf(locked, "legal hold")
	case h.Get("X-Amz-Object-Lock-Event-Hold") == "ON":
		return fmt.Sprintf(locked, "event hold")
	case until != "" && (err != nil || end.After(now)):
		return fmt.Sprintf(locked, "retained until "+until)
	}
	return ""
}

// Archived reports whether objects of a storage class must be restored before they can be read.
func Archived(class string) bool { return class == "GLACIER" || class == "DEEP_ARCHIVE" }

// Check returns a [Refusal] if a copy of the object in state from could not be given all of to. It changes nothing.
func (b *Bucket) Check(ctx context.Context, key string, from, to *State) error {
	if from.Obstacle != "" {
		return Refusal(from.Obstacle)
	}
	header, err := b.restate(to)
	if err != nil {
		return err
	}
	for name, values := range header {
		for _, v := range values {
			if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(v) {
				return refuse("its header %q cannot be sent back to the store", name)
			}
		}
	}
	if err := b.checkSettings(ctx, key, to); err != nil {
		return err
	}
	if from.Size > b.opts.MultipartAbove {
		return b.checkMultipart(ctx, key, from)
	}
	return nil
}

func (b *Bucket) checkMultipart(ctx context.Context, key string, from *State) error {
	if b.opts.Custom {
		if b.opts.AllowMultipart {
			return nil
		}
		return refuse("at %s it needs a multipart copy, which some stores let overwrite a newer upload: pause uploads, then pass --allow-multipart",
			text.Bytes(from.Size))
	}
	out, err := call(ctx, b, b.client.ListObjectAnnotations, &s3.ListObjectAnnotationsInput{Bucket: &b.name, Key: &key})
	switch {
	case unsupported(err):
		return nil
	case denied(err):
		return refuse("its annotations may not be listed, and a multipart copy would drop them: allow s3:ListObjectAnnotations")
	case err == nil && len(out.Annotations) > 0:
		return refuse("it has annotations, which a multipart copy would drop")
	}
	return err
}

// settings are what a bucket imposes on every new object, and so on a copy.
type settings struct {
	lockUnknown bool
	locking     bool
	retains     bool // new objects are locked by default
	usesKMS     bool // new objects are encrypted with KMS by default
}

func (b *Bucket) checkSettings(ctx context.Context, key string, to *State) error {
	s, err := b.readSettings(ctx)
	switch {
	case err != nil:
		return err
	case s.lockUnknown:
		return refuse("the bucket's lock settings may not be read, so a lock could go unseen: allow s3:GetBucketObjectLockConfiguration")
	case s.retains:
		return refuse("the bucket has a default retention, which would lock the copy for a new term")
	case s.usesKMS && to.Value(encryption) == "":
		return refuse("it is not encrypted, and the bucket would encrypt the copy with KMS, which its readers may not be allowed to use")
	case s.locking:
		return b.checkLockVisible(ctx, key)
	}
	return nil
}

// checkLockVisible exists because a HEAD leaves the lock out, with no error, for a caller who may not see it.
func (b *Bucket) checkLockVisible(ctx context.Context, key string) error {
	_, retention := call(ctx, b, b.client.GetObjectRetention, &s3.GetObjectRetentionInput{Bucket: &b.name, Key: &key})
	_, hold := call(ctx, b, b.client.GetObjectLegalHold, &s3.GetObjectLegalHoldInput{Bucket: &b.name, Key: &key})
	for _, err := range []error{retention, hold} {
		if denied(err) {
			return refuse("its lock may not be read: allow s3:GetObjectRetention and s3:GetObjectLegalHold")
		}
		if err != nil && !notConfigured(err) {
			return err
		}
	}
	return nil
}

func (b *Bucket) readSettings(ctx context.Context) (*settings, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.settings != nil {
		return b.settings, nil
	}
	var s settings
	lock, err := call(ctx, b, b.client.GetObjectLockConfiguration, &s3.GetObjectLockConfigurationInput{Bucket: &b.name})
	switch {
	case denied(err):
		// Other stores often have no way to grant this to a key that is meant for objects.
		s.lockUnknown = !b.opts.Custom
	case err == nil && lock.ObjectLockConfiguration != nil:
		c := lock.ObjectLockConfiguration
		s.locking = c.ObjectLockEnabled == types.ObjectLockEnabledEnabled
		s.retains = c.Rule != nil && c.Rule.DefaultRetention != nil && c.Rule.DefaultRetention.Mode != ""
	case err != nil && !notConfigured(err):
		return nil, err
	}
	if b.opts.Custom { // on AWS the copy asks for AES256 instead
		if s.usesKMS, err = b.defaultsToKMS(ctx); err != nil {
			return nil, err
		}
	}
	b.settings = &s
	return b.settings, nil
}

func (b *Bucket) defaultsToKMS(ctx context.Context) (bool, error) {
	out, err := call(ctx, b, b.client.GetBucketEncryption, &s3.GetBucketEncryptionInput{Bucket: &b.name})
	if denied(err) || notConfigured(err) {
		return false, nil
	}
	if err != nil || out.ServerSideEncryptionConfiguration == nil {
		return false, err
	}
	for _, rule := range out.ServerSideEncryptionConfiguration.Rules {
		if d := rule.ApplyServerSideEncryptionByDefault; d != nil && (d.SSEAlgorithm != types.ServerSideEncryptionAes256 || aws.ToString(d.KMSMasterKeyID) != "") {
			return true, nil
		}
	}
	return false, nil
}

// notConfigured recognises the ways in which stores say that a bucket or an object has no such setting.
func notConfigured(err error) bool {
	return unsupported(err) || status(err) == http.StatusNotFound ||
		code(err) == "NoSuchObjectLockConfiguration" || code(err) == "InvalidRequest" || code(err) == "InvalidArgument"
}
