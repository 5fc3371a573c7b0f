package object

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/aws/smithy-go"

	"github.com/bulksniff/bulksniff/internal/awsconf"
)

var (
	// ErrGone says that there is no such object.
	ErrGone = errors.New("it has been deleted")
	// ErrChanged says that the object is no longer what was read, and was left alone.
	ErrChanged = errors.New("it changed while it was being worked on")
)

// A Refusal says why an object cannot be changed without harm.
type Refusal string

func (r Refusal) Error() string { return string(r) }

func refuse(format string, args ...any) error { return Refusal(fmt.Sprintf(format, args...)) }

// An UnsureError is the failure of a write that may have taken effect all the same, or may yet.
type UnsureError struct{ Err error }

func (e *UnsureError) Error() string { return e.Err.Error() }
func (e *UnsureError) Unwrap() error { return e.Err }

// Transient reports whether the same request may succeed later.
func Transient(err error) bool {
	_, unsure := errors.AsType[*UnsureError](err)
	answer := awsconf.Refusal(err)
	return unsure || answer != nil && (answer.Transient() || answer.Status == http.StatusConflict)
}

// afterWrite tells a write that the store turned down from one whose fate is unknown.
func afterWrite(err error) error {
	switch s := status(err); {
	case s == http.StatusPreconditionFailed:
		return ErrChanged
	case code(err) == "NoSuchKey":
		return ErrGone
	case s >= 300 && s < 500 && s != http.StatusRequestTimeout, s == http.StatusNotImplemented,
		s == http.StatusServiceUnavailable && code(err) == "SlowDown":
		return err
	}
	return &UnsureError{err}
}

// unsupported reports whether the store lacks the feature that was asked about.
func unsupported(err error) bool {
	return status(err) == http.StatusNotImplemented || status(err) == http.StatusMethodNotAllowed ||
		code(err) == "NotImplemented" || code(err) == "AccessControlListNotSupported"
}

// denied reports whether the credentials are good, and lack a permission.
func denied(err error) bool { return code(err) == "AccessDenied" }

func status(err error) int {
	if answer := awsconf.Refusal(err); answer != nil {
		return answer.Status
	}
	return 0
}

func code(err error) string {
	if answer := awsconf.Refusal(err); answer != nil {
		return answer.Code
	}
	return ""
}

// Permission names what the request behind err needs, or is empty if err is not from a request.
func Permission(err error) string {
	failed, ok := errors.AsType[*smithy.OperationError](err)
	if !ok {
		return ""
	}
	switch op := failed.Operation(); op {
	case "HeadObject", "GetObject":
		return "s3:GetObject, and kms:Decrypt where KMS is used"
	case "CopyObject", "CreateMultipartUpload", "UploadPartCopy", "CompleteMultipartUpload":
		return "s3:PutObject, and s3:PutObjectAcl, s3:PutObjectTagging or kms:GenerateDataKey where the object has such"
	default:
		return "s3:" + op
	}
}
