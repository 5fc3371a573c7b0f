package archive

import (
	"context"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"sync"

	"github.com/bulksniff/bulksniff/sources"
)

const (
	// maxWorkers is how many members of a remote zip are read at once, and maxHeavyWorkers how many if each needs a
	// large decoder.
	maxWorkers, maxHeavyWorkers = 64, 8
	// likelyHead is how much of an entry, beyond its name, nearly always gives the bytes that a scan reads.
	likelyHead = localSize + 2<<10
	// maxSpanMembers bounds the entries that wait to be yielded.
	maxSpanMembers = 1024
	// maxLinkTarget is the length of the longest path.
	maxLinkTarget = 4096
)

func (s *Source) openZip(ctx context.Context) error {
	if s.in == nil {
		// Copying is too dear for a mere guess that a large program ends in a zip.
		small := s.obj.Size >= 0 && s.obj.Size < spoolInMemory
		if !startsZip(s.head) && !namedAsZip(s.obj.Name) && !s.named && (!small || s.obj.Size > s.opts.MaxSpool) {
			return ErrNotArchive
		}
		if err := s.spool(ctx); err != nil {
			if isFault(err) && !startsZip(s.head) && !namedAsZip(s.obj.Name) {
				return ErrNotArchive
			}
			return err
		}
	}
	dir, err := findDirectory(ctx, s.in)
	if errors.Is(err, errNoDirectory) && !startsZip(s.head) {
		return ErrNotArchive
	}
	if err == nil {
		err = dir.survey(ctx)
	}
	if err == nil && dir.first > localSize && startsZip(s.head) {
		err = errUnlisted
	}
	if isCorrupt(err) {
		s.list = func(ctx context.Context, l *listing) error {
			if failure := s.listZip(l, func(add func(zipEntry) error) error { return salvage(ctx, s.in, add) }); failure != nil {
				return failure
			}
			return err
		}
		return nil
	}
	if err != nil {
		return err
	}
	if !s.named && !namedAsZip(s.obj.Name) && (dir.document || dir.classes && hasExtension(s.obj.Name, ".jar")) {
		return ErrNotArchive
	}
	if s.workers = min(s.in.parallel, maxWorkers); dir.heavy {
		s.workers = min(s.workers, maxHeavyWorkers)
	}
	s.list = func(ctx context.Context, l *listing) error {
		return s.listZip(l, func(add func(zipEntry) error) error { return dir.each(ctx, add) })
	}
	return nil
}

// listZip yields the entries that each finds, in runs whose starts lie close enough to be fetched together.
func (s *Source) listZip(l *listing, each func(add func(zipEntry) error) error) error {
	var (
		run    []*zipMember
		shared *span
	)
	flush := func() error {
		members := run
		run = run[:0]
		for _, m := range members {
			if err := l.addMember(m.object()); err != nil {
				return err
			}
		}
		return nil
	}
	err := each(func(e zipEntry) error {
		end := min(e.offset+int64(len(e.rawName))+likelyHead, e.limit)
		if len(run) == 0 || len(run) == maxSpanMembers || !shared.extend(e.offset, end, s.in.pace) {
			if err := flush(); err != nil {
				return err
			}
			shared = &span{start: e.offset, end: end}
		}
		run = append(run, &zipMember{e, s, shared})
		return nil
	})
	if failure := flush(); failure != nil {
		return failure
	}
	return err
}

func (m *zipMember) object() sources.Object {
	obj := sources.Object{Name: m.name(), Stat: sources.Stat{Size: m.size, Modified: m.modified}, Body: m}
	switch {
	case m.folder && m.size == 0, m.symlink && m.size <= maxLinkTarget:
		obj.Container, obj.Size, obj.Body = true, 0, sources.OpenerFunc(m.openNonFile)
		return obj
	case m.unsized:
		obj.Size = -1
	default:
		var crc [4]byte
		binary.BigEndian.PutUint32(crc[:], m.crc)
		obj.ETag = hex.EncodeToString(crc[:])
	}
	_, obj.Err = m.codec()
	return obj
}

// A span is a stretch of a zip that holds the starts of some members. The first of them to be read fetches it.
type span struct {
	start, end int64

	mu   sync.Mutex
	data []byte
}

// extend makes the span cover another member's start, if that is worth it.
func (s *span) extend(start, end int64, p *pace) bool {
	if start < s.end || start-s.end > p.maxGap || end-s.start > p.maxSpan {
		return false
	}
	s.end = end
	return true
}

func (s *span) load(ctx context.Context, in *input) (extent, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.data == nil {
		data, err := in.bytes(ctx, s.start, s.end-s.start)
		if err != nil {
			return extent{}, err
		}
		s.data = data
	}
	return extent{s.start, s.data}, nil
}
