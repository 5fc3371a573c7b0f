package s3

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"strconv"
	"strings"

	"github.com/bulksniff/bulksniff/internal/s3wire"
	"github.com/bulksniff/bulksniff/sources"
)

// smallRead is the most that is read before Open returns, so that a fault is simply retried.
const smallRead = 16 << 10

// toTheEnd stands for no upper bound.
const toTheEnd = math.MaxInt64

func (o *object) get(ctx context.Context, offset, length int64) (content sources.Content, err error) {
	end := int64(toTheEnd)
	if length >= 0 && length < toTheEnd-offset {
		end = offset + length
	}
	r := o.rangeRequest(offset, end)
	r.Long = end-offset > smallRead || offset > 0 // a store that ignores Range has to send all up to offset

	err = o.scope.bucket.Do(ctx, r, func(resp *s3wire.Response) error {
		if o.isImpostor(resp) {
			return s3wire.Permanent(errors.New("the answer is not the object, but perhaps a proxy's page"))
		}
		part, err := o.seek(resp, offset, end)
		if err != nil {
			return err
		}
		var whole []byte
		small := end-offset <= smallRead && part.end == part.wantedEnd
		if small {
			if whole, err = readSmall(resp, part.end-offset, part.stat.Size >= 0); err != nil {
				return err
			}
		}
		if err := o.pin(part.stat); err != nil {
			return s3wire.Permanent(err)
		}
		content = sources.Content{Header: storedHeader(resp.Header), Stat: part.stat}
		if small {
			body := new(memoryBody)
			body.Reset(whole)
			content.Body = body
		} else {
			content.Body = &stream{ctx: ctx, object: o, body: resp.Keep(), offset: offset, part: part}
		}
		return nil
	})
	if err == nil && !o.cold {
		o.scope.noteReadable(o)
	}
	return content, err
}

// isImpostor reports whether a response has nothing in common with the listed object, and none of the marks of a newer one.
func (o *object) isImpostor(resp *s3wire.Response) bool {
	return resp.StatusCode == http.StatusOK && resp.ContentLength >= 0 && o.stat.Size >= 0 && resp.ContentLength != o.stat.Size &&
		o.stat.ETag != "" && resp.Header["Etag"] == nil && resp.Header["Last-Modified"] == nil && resp.Header["Content-Range"] == nil
}

func (o *object) rangeRequest(offset, end int64) s3wire.Request {
	r := o.request()
	var buffer [48]byte
	spec := append(strconv.AppendInt(append(buffer[:0], "bytes="...), offset, 10), '-')
	if end != toTheEnd {
		spec = strconv.AppendInt(spec, end-1, 10)
	}
	r.Range = string(spec)
	return r
}

// A part is what one response holds of a range.
type part struct {
	stat      *sources.Stat
	end       int64 // where the response's bytes stop being of use
	wantedEnd int64 // where the range stops, or the object if that is sooner
}

// seek checks that a response answers the range [offset, end), and reads up to offset.
func (o *object) seek(resp *s3wire.Response, offset, end int64) (part, error) {
	first, stop, size := int64(0), int64(toTheEnd), resp.ContentLength // as when the store ignores Range
	if spec := resp.Header.Get("Content-Range"); resp.StatusCode == http.StatusPartialContent || spec != "" {
		var ok bool
		if first, stop, size, ok = parseContentRange(spec); !ok || first > offset || stop <= offset && size != stop {
			return part{}, s3wire.Permanent(fmt.Errorf("asked for bytes from %d, and got the range %q", offset, spec))
		}
	}
	p := part{stat: o.statOf(resp.Header, size), wantedEnd: end}
	if decoded := size < 0 && resp.Header.Get("X-Goog-Stored-Content-Encoding") == "gzip"; decoded {
		p.stat = &sources.Stat{Size: -1, Modified: p.stat.Modified, ETag: p.stat.ETag}
	}
	if p.stat.Size >= 0 {
		p.wantedEnd = max(offset, min(end, p.stat.Size))
	}
	p.end = max(offset, min(stop, p.wantedEnd))
	if p.end > offset && first < offset {
		if _, err := io.CopyN(io.Discard, resp.Body, offset-first); err != nil && (p.stat.Size >= 0 || !errors.Is(err, io.EOF)) {
			return part{}, cutOff(err)
		}
	}
	return p, nil
}

// parseContentRange reads "bytes first-last/size". The stop is one past last, and the size is -1 for "*".
func parseContentRange(spec string) (first, stop, size int64, ok bool) {
	spec, isBytes := strings.CutPrefix(spec, "bytes ")
	span, total, _ := strings.Cut(spec, "/")
	from, to, _ := strings.Cut(span, "-")
	a, errFirst := strconv.ParseUint(from, 10, 62)
	b, errLast := strconv.ParseUint(to, 10, 62)
	if !isBytes || errFirst != nil || errLast != nil || b < a {
		return 0, 0, 0, false
	}
	if total == "*" {
		return int64(a), int64(b) + 1, -1, true
	}
	n, err := strconv.ParseUint(total, 10, 62)
	return int64(a), int64(min(b+1, n)), int64(n), err == nil && a < n
}

// readSmall reads n bytes, or if the object's size is unknown, up to n.
func readSmall(resp *s3wire.Response, n int64, sized bool) ([]byte, error) {
	data := make([]byte, n)
	for filled := 0; filled < len(data); {
		k, err := resp.Body.Read(data[filled:])
		if filled += k; err != nil && filled < len(data) {
			if errors.Is(err, io.EOF) && !sized {
				return data[:filled], nil
			}
			return nil, cutOff(err)
		}
	}
	// Reading a short rest is cheaper than a new connection.
	if rest := resp.ContentLength - n; rest != 0 && rest < smallRead {
		_, _ = io.CopyN(io.Discard, resp.Body, smallRead)
	}
	return data, nil
}

// cutOff keeps the end of a response from passing for the end of the object.
func cutOff(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("the response was cut off")
	}
	return err
}

type memoryBody struct{ bytes.Reader }

func (*memoryBody) Close() error { return nil }
