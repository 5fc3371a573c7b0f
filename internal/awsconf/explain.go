package awsconf

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"

	"github.com/aws/smithy-go"
)

// Explain rewords a failed request as one line that says what to do, and still wraps err. The permission is the IAM
// action that the request needs, such as "s3:GetObject". The caller adds which object it was about.
func (s *Session) Explain(err error, permission string) error {
	if _, done := errors.AsType[*explained](err); done || err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	if missing, ok := errors.AsType[*CredentialsError](err); ok {
		return &explained{missing.Error(), err}
	}
	if refusal := Refusal(err); refusal != nil {
		what, advice := s.adviseOnRefusal(refusal, permission)
		return &explained{fmt.Sprintf("%s (%s)%s", what, oneLine(s.redact(refusal.Error())), advice), err}
	}
	return &explained{s.adviseOnSilence(err), err}
}

type explained struct {
	message string
	err     error
}

func (e *explained) Error() string { return e.message }
func (e *explained) Unwrap() error { return e.err }

func (s *Session) adviseOnRefusal(e *StoreError, permission string) (what, advice string) {
	switch {
	case e.Expired():
		return "the credentials have expired", ": renew them, and run the command again"
	case e.BadCredentials():
		return "the store does not know these credentials", ": check AWS_ACCESS_KEY_ID, --profile and --endpoint-url"
	case e.Code == "SignatureDoesNotMatch":
		return "the signature was refused", ": check AWS_SECRET_ACCESS_KEY or --profile"
	case e.Code == "RequestTimeTooSkewed":
		return "this machine's clock is wrong", ": set it right"
	case e.Code == "NoSuchBucket" || e.Code == "InvalidBucketName":
		return "no such bucket at " + s.store(), ": check its name and --endpoint-url"
	case e.Code == "InvalidObjectState":
		return "the object is archived", ": restore it first"
	case e.Code == "AuthorizationHeaderMalformed" || e.Code == "IllegalLocationConstraintException":
		return "the bucket is in another region", ": give it in --region"
	case e.Status/100 == 3:
		return "the store redirects elsewhere", ": check --region and --endpoint-url"
	case e.Status == http.StatusForbidden || e.Status == http.StatusUnauthorized:
		return "access denied", s.adviseOnDenial(permission)
	case e.Status == http.StatusNotFound:
		return "not found", ": check the bucket, the key and --endpoint-url"
	case e.Throttled():
		return "the store is overloaded or down", ": try again later, or with a lower --rate"
	case e.Transient():
		return "the store keeps failing", ": try again later"
	}
	return "the store refused the request", ""
}

func (s *Session) adviseOnDenial(permission string) string {
	if s.credentials == nil {
		return ": it is not public, so leave out --no-sign-request"
	}
	advice := ": check the credentials, and that they allow " + cmp.Or(permission, "this")
	if !s.settings.RequestPayer && s.endpoint == "" {
		advice += "; a Requester Pays bucket needs --request-payer requester"
	}
	return advice
}

func (s *Session) adviseOnSilence(err error) string {
	if bad, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return fmt.Sprintf("cannot trust %s (%v): name its CA's certificate in AWS_CA_BUNDLE", s.store(), bad.Err)
	}
	if _, ok := errors.AsType[tls.RecordHeaderError](err); ok || errors.Is(err, http.ErrSchemeMismatch) {
		return s.store() + " does not speak TLS: try http:// in --endpoint-url"
	}
	if unknown, ok := errors.AsType[*net.DNSError](err); ok {
		return fmt.Sprintf("cannot find the host %s (%s): check --endpoint-url, --region and the network", unknown.Name, unknown.Err)
	}
	if failed, ok := errors.AsType[*net.OpError](err); ok {
		return fmt.Sprintf("cannot reach %s (%v): check --endpoint-url and the network", s.store(), failed.Err)
	}
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err
	} else if failed, ok := errors.AsType[*smithy.OperationError](err); ok {
		err = failed.Err
	}
	return fmt.Sprintf("no usable answer from %s (%s): check --endpoint-url and the network", s.store(), oneLine(s.redact(err.Error())))
}

func (s *Session) store() string { return cmp.Or(s.endpoint, "AWS S3") }

func oneLine(message string) string {
	const limit = 400
	message = strings.Join(strings.Fields(message), " ")
	if len(message) > limit {
		message = strings.ToValidUTF8(message[:limit], "") + "..."
	}
	return message
}
