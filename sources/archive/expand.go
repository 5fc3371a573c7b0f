package archive

import (
	"context"
	"errors"
	"runtime"
	"slices"

	"github.com/bulksniff/bulksniff/sources"
)

// NewExpander returns an expander for the archives that a scan meets, nested ones too. It leaves a document that is a
// zip inside, such as a docx, a jar or an epub, as one object.
//
// Its sources are to be drained and closed by the goroutine that asked for them. It knows a member by its Body, which
// must come back unwrapped for nested archives to share their limits.
func NewExpander(opts Options) sources.Expander {
	return &expander{opts.withDefaults(), make(chan struct{}, min(max(runtime.GOMAXPROCS(0), 2), 8))}
}

type expander struct {
	opts  Options
	slots chan struct{}
}

func (e *expander) Expand(ctx context.Context, obj sources.Object, head []byte) (sources.Source, error) {
	if obj.Container || !mayBeArchive(obj, head) {
		return nil, nil
	}
	s := newSource(obj, e.opts)
	s.head, s.slots = slices.Clone(head), e.slots
	s, err := s.open(ctx)
	if errors.Is(err, ErrNotArchive) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	if len(obj.Member) >= e.opts.MaxDepth {
		s.refuse(fault(sources.CodeLimit, "archives are nested more than %d deep; raise --archive-depth to look further",
			e.opts.MaxDepth))
	}
	return s, nil
}

// mayBeArchive rules out nearly every other object without a read.
func mayBeArchive(obj sources.Object, head []byte) bool {
	if _, compressed := compressionOf(head); compressed || startsTar(head, obj.Name) {
		return true
	}
	if startsZip(head) {
		return namedAsZip(obj.Name) || !startsDocument(head)
	}
	// A zip with a prefix shows only at its end, which is worth a read for a program that may unpack itself.
	return len(head) > 0 && namedAsZip(obj.Name) || hasPrefix(head, "MZ") || hasPrefix(head, "#!")
}

// takeSlot waits until few other archives hold a large decoder or a spool file, so that memory and disk do not grow
// with the number of workers. Nested archives share a slot, or they would wait for each other.
func (s *Source) takeSlot(ctx context.Context) error {
	if s.slots == nil || s.outer == nil && len(s.obj.Member) > 0 {
		return nil
	}
	for holder := s; holder != nil; holder = holder.outer {
		if holder.hasSlot {
			return nil
		}
	}
	select {
	case s.slots <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	s.hasSlot = true
	s.onClose(func() error {
		<-s.slots
		return nil
	})
	return nil
}
