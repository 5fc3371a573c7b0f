package archive

import (
	"context"
	"io"
	"time"

	"github.com/bulksniff/bulksniff/sources"
)

// maxBreaks is how often in a row a body may break before its first byte.
const maxBreaks = 6

// A download reads a range of an object as one stream, and opens the rest again whenever the body breaks off. A
// failure to open is final, since the opener has its own retries.
type download struct {
	ctx    context.Context
	opener sources.Opener
	offset int64
	end    int64 // or -1, for an object that is read to its end, once
	body   io.ReadCloser
	breaks int
}

func (d *download) Read(p []byte) (int, error) {
	for d.offset != d.end {
		if err := d.connect(); err != nil {
			return 0, readFailure(d.ctx, err)
		}
		n, err := d.body.Read(p)
		d.offset += int64(n)
		if n > 0 {
			d.breaks = 0
		}
		switch {
		case err == nil, d.offset == d.end:
			return n, nil
		case atEnd(err) && d.end < 0:
			return n, io.EOF
		case atEnd(err):
			return n, errShrunk
		case !d.canResume(err):
			return n, readFailure(d.ctx, err)
		}
		_ = d.Close() // it is broken already
		if d.breaks++; n > 0 {
			return n, nil
		}
	}
	return 0, io.EOF
}

func (d *download) canResume(err error) bool {
	switch sources.CodeOf(err) {
	case sources.CodeReadFailed, sources.CodeTimeout, sources.CodeUnavailable:
		return d.end >= 0 && d.breaks < maxBreaks && !sources.IsFatal(err)
	}
	return false
}

func (d *download) connect() error {
	if d.body == nil && d.breaks > 1 {
		select {
		case <-time.After(5 * time.Millisecond << d.breaks):
		case <-d.ctx.Done():
		}
	}
	if err := d.ctx.Err(); err != nil || d.body != nil {
		return err
	}
	content, err := d.opener.Open(d.ctx, d.offset, max(-1, d.end-d.offset))
	if err == nil && content.Body == nil {
		err = fault(sources.CodeReadFailed, "the archive was left unread: %s", content.Skipped)
	}
	if err == nil {
		d.body = content.Body
	}
	return err
}

func (d *download) Close() error {
	if d.body == nil {
		return nil
	}
	body := d.body
	d.body = nil
	return body.Close()
}
