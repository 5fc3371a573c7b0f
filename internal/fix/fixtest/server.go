// Package fixtest gives the tests of apply and undo a store to write to, and a way to step in between requests.
package fixtest

import (
	"fmt"
	"io"
	"log"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
)

// An Op is a kind of request.
type Op string

// The requests that apply and undo make, and uploads.
const (
	Head     Op = "head"
	Get      Op = "get"
	GetACL   Op = "acl"
	GetTags  Op = "tags"
	Copy     Op = "copy"
	Create   Op = "create"
	CopyPart Op = "part"
	Complete Op = "complete"
	Abort    Op = "abort"
	Put      Op = "put"
	Setting  Op = "setting" // anything about the bucket
)

// Replaces reports whether the request puts a copy in the object's place.
func (op Op) Replaces() bool { return op == Copy || op == Complete }

func parse(r *http.Request) (op Op, key string) {
	_, key, _ = strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
	query, copies := r.URL.Query(), r.Header.Get("X-Amz-Copy-Source") != ""
	switch {
	case key == "":
		return Setting, key
	case r.Method == http.MethodHead:
		return Head, key
	case query.Has("acl"):
		return GetACL, key
	case query.Has("tagging"):
		return GetTags, key
	case query.Has("uploads"):
		return Create, key
	case r.Method == http.MethodPost:
		return Complete, key
	case r.Method == http.MethodDelete:
		return Abort, key
	case copies && query.Has("uploadId"):
		return CopyPart, key
	case copies:
		return Copy, key
	case r.Method == http.MethodPut:
		return Put, key
	}
	return Get, key
}

// A Call is a request on its way to the store. One that the hook leaves unanswered is served after it.
type Call struct {
	Op      Op
	Key     string
	Request *http.Request

	store  http.Handler
	answer *httptest.ResponseRecorder
}

// Serve lets the store carry the request out. The client hears of it only when the hook returns.
func (c *Call) Serve() {
	c.answer = httptest.NewRecorder()
	c.answer.Header()["Content-Type"] = nil // or one would be sniffed
	c.store.ServeHTTP(c.answer, c.Request)
}

// Fail answers with an error, whether or not the store has carried the request out.
func (c *Call) Fail(status int, code string) {
	c.answer = httptest.NewRecorder()
	fail(c.answer, status, code)
}

// HangUp closes the connection with no answer. It does not return.
func (c *Call) HangUp() { panic(http.ErrAbortHandler) }

func fail(w http.ResponseWriter, status int, code string) {
	w.WriteHeader(status)
	fmt.Fprintf(w, "<Error><Code>%s</Code></Error>", code)
}

// A Server puts a hook in front of a store, on a loopback port.
type Server struct {
	URL  string
	hook atomic.Pointer[func(*Call)]
}

// Serve serves store until the test ends.
func Serve(t testing.TB, store http.Handler) *Server {
	s := &Server{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		c := &Call{Request: r, store: store}
		c.Op, c.Key = parse(r)
		if hook := s.hook.Load(); hook != nil && *hook != nil {
			(*hook)(c)
		}
		if c.answer == nil {
			c.Serve()
		}
		maps.Copy(w.Header(), c.answer.Header())
		w.WriteHeader(c.answer.Code)
		_, _ = io.Copy(w, c.answer.Body) // the client may have been killed
	}))
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

// Hook has f called, from many goroutines, with each request from now on. A nil f removes the hook.
func (s *Server) Hook(f func(*Call)) { s.hook.Store(&f) }

// Proxy passes requests on to a real store with their signatures intact. A request goes through even if its client
// has died, as one that is already on the wire would.
func Proxy(t testing.TB, endpoint string) http.Handler {
	target, err := url.Parse(endpoint)
	if err != nil {
		t.Fatal(err)
	}
	transport := &http.Transport{DisableCompression: true, MaxIdleConnsPerHost: 64}
	t.Cleanup(transport.CloseIdleConnections)
	return &httputil.ReverseProxy{
		Transport: transport,
		ErrorLog:  log.New(io.Discard, "", 0),
		Rewrite: func(r *httputil.ProxyRequest) {
			r.Out = r.Out.WithContext(t.Context())
			r.Out.URL.Scheme, r.Out.URL.Host = target.Scheme, target.Host
		},
	}
}
