package list

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/bulksniff/bulksniff/sources"
)

const maxRedirects = 20 // as in the Fetch standard

// A transientError is a failure that the same request may not meet again.
type transientError struct {
	error
	wait time.Duration // what the server asked for
}

func (e transientError) Unwrap() error { return e.error }

// get follows redirects itself. An http.Client would put the URL, signature and all, in its errors and in Referer.
func (c *webClient) get(ctx context.Context, target *url.URL, byteRange string) (*http.Response, error) {
	for range maxRedirects + 1 {
		resp, err := c.send(ctx, target, byteRange)
		if err != nil || !isRedirect(resp.StatusCode) {
			return resp, err
		}
		discard(resp)
		// A relative location keeps the userinfo, and one that names a host drops it.
		location := resp.Header.Get("Location")
		if target, err = target.Parse(location); err != nil || location == "" || !isWeb(target) {
			return nil, errors.New("the server redirects to something that is not an http(s) URL")
		}
	}
	return nil, &sources.Error{Code: sources.CodeLimit, Err: fmt.Errorf("more than %d redirects", maxRedirects)}
}

func isRedirect(status int) bool {
	return status >= http.StatusMovedPermanently && status <= http.StatusSeeOther ||
		status == http.StatusTemporaryRedirect || status == http.StatusPermanentRedirect
}

// send makes one request. Its deadline starts once the request may go, so that waiting for a turn is no timeout.
func (c *webClient) send(ctx context.Context, target *url.URL, byteRange string) (*http.Response, error) {
	leave, err := c.enter(ctx, target.Host)
	if err != nil {
		return nil, err
	}
	defer leave()
	if err := c.limiter.Wait(ctx); err != nil {
		return nil, err
	}
	body := &timedBody{target: target, patience: c.patience, scan: ctx}
	body.request, body.cancel = context.WithCancel(ctx)
	body.timer = time.AfterFunc(c.patience, body.cancel)
	defer body.timer.Stop()

	req := &http.Request{Method: http.MethodGet, URL: target, Header: http.Header{
		"User-Agent": {"bulksniff"},
		"Accept":     {"*/*"},
		// Compression on the fly would shift the offsets. An object that is stored encoded still comes encoded.
		"Accept-Encoding": {"identity"},
	}}
	if byteRange != "" {
		req.Header.Set("Range", byteRange)
	}
	if target.User != nil {
		password, _ := target.User.Password()
		req.SetBasicAuth(target.User.Username(), password)
	}
	resp, err := c.transport.RoundTrip(req.WithContext(body.request))
	if err != nil {
		defer body.cancel()
		return nil, body.explain(err)
	}
	body.ReadCloser, resp.Body = resp.Body, body
	return resp, nil
}

// A timedBody gives up on a server that falls silent.
type timedBody struct {
	io.ReadCloser
	target        *url.URL
	scan, request context.Context
	cancel        context.CancelFunc
	timer         *time.Timer
	patience      time.Duration
	// waited and received measure the present stretch, so that a trickle of single bytes times out too.
	waited   time.Duration
	received int
}

func (b *timedBody) Read(p []byte) (int, error) {
	const stretch = 16 << 10
	start := time.Now()
	b.timer.Reset(b.patience - b.waited)
	n, err := b.ReadCloser.Read(p)
	b.timer.Stop()
	b.waited += time.Since(start)
	if b.received += n; b.received >= stretch {
		b.waited, b.received = 0, 0
	}
	if err != nil && err != io.EOF { //nolint:errorlint // io.EOF is never wrapped
		err = b.explain(err)
	}
	return n, err
}

func (b *timedBody) Close() error {
	defer b.cancel()
	return b.ReadCloser.Close()
}

// explain gives a network failure its code. The result does not wrap err, whose text may echo the request.
func (b *timedBody) explain(err error) error {
	if b.scan.Err() != nil {
		return b.scan.Err()
	}
	if netErr, ok := errors.AsType[net.Error](err); b.request.Err() != nil || ok && netErr.Timeout() {
		return transientError{error: &sources.Error{Code: sources.CodeTimeout, Err: fmt.Errorf("%s did not answer within %s", b.target.Host, b.patience)}}
	}
	message, _, _ := strings.Cut(err.Error(), `"`) // net/http quotes whatever it could not parse
	failure := &sources.Error{Code: sources.CodeUnavailable, Err: fmt.Errorf("cannot read from %s: %s", b.target.Host, strings.TrimRight(message, ": "))}
	dns, isDNS := errors.AsType[*net.DNSError](err)
	if _, isCert := errors.AsType[*tls.CertificateVerificationError](err); isCert || isDNS && dns.IsNotFound {
		failure.Code = sources.CodeReadFailed
		return failure
	}
	return transientError{error: failure}
}

// discard reads a short body to its end, which keeps the connection for the next request.
func discard(resp *http.Response) {
	if resp.ContentLength >= 0 && resp.ContentLength <= 16<<10 {
		_, _ = io.Copy(io.Discard, resp.Body) // a failure only costs the connection
	}
	_ = resp.Body.Close()
}

// refusal is the error for a status that brings no object. An error page's Content-Type says nothing of the object.
func refusal(resp *http.Response) error {
	status := resp.StatusCode
	failure := &sources.Error{Code: sources.CodeReadFailed, Err: errors.New(strings.TrimSpace(fmt.Sprintf("the server answered %d %s", status, http.StatusText(status))))}
	switch {
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		failure.Code = sources.CodeAccessDenied
	case status == http.StatusNotFound || status == http.StatusGone:
		failure.Code = sources.CodeNotFound
	case status == http.StatusRequestTimeout || status == http.StatusTooManyRequests || status >= 500 && status != http.StatusNotImplemented:
		failure.Code = sources.CodeUnavailable
		return transientError{failure, retryAfter(resp.Header.Get("Retry-After"))}
	}
	return failure
}

func retryAfter(value string) time.Duration {
	const longest = 30 * time.Second
	if seconds, err := strconv.ParseUint(value, 10, 31); err == nil {
		return min(time.Duration(seconds)*time.Second, longest)
	}
	if at, err := http.ParseTime(value); err == nil {
		return min(time.Until(at), longest)
	}
	return 0
}
