package sourcetest

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/bulksniff/bulksniff/sources"
)

// learn takes the first whole listing and pairs its objects with the wanted ones.
func (s *suite) learn(ctx context.Context, src sources.Source, want []Want) error {
	unseen := map[string][]Want{}
	for _, w := range want {
		unseen[w.Name] = append(unseen[w.Name], w)
	}
	s.want = map[string]Want{}
	last := ""
	for obj, err := range src.Objects(ctx, sources.Range{}) {
		switch {
		case err != nil:
			return err
		case obj.Key == "":
			return fmt.Errorf("%q has an empty key", obj.Name)
		case obj.Key <= last:
			return fmt.Errorf("key %q follows %q, which is not byte order", obj.Key, last)
		case obj.URI == "":
			return fmt.Errorf("%q has no URI", obj.Name)
		case obj.Body == nil && obj.Err == nil:
			return fmt.Errorf("%q has neither Body nor Err", obj.Name)
		}
		last = obj.Key
		obj.Member = slices.Clone(obj.Member)
		s.listed = append(s.listed, obj)
		switch named := unseen[obj.Name]; {
		case obj.Container && obj.Err == nil && len(named) == 0:
		case len(named) == 0:
			return errors.Join(fmt.Errorf("%q is listed and not wanted", obj.Name), obj.Err)
		default:
			s.want[obj.Key], unseen[obj.Name] = named[0], named[1:]
		}
	}
	for _, w := range want {
		if len(unseen[w.Name]) > 0 {
			return fmt.Errorf("%q is not listed", w.Name)
		}
	}
	return nil
}

// ranges returns bounds on, between and beyond the keys.
func (s *suite) ranges() []sources.Range {
	const beyond = "\U0010FFFF"
	ranges := []sources.Range{{}, {After: beyond}, {Through: beyond}, {Through: " "}}
	step := len(s.listed)/10 + 1
	for i := 0; i < len(s.listed); i += step {
		key, later := s.listed[i].Key, s.listed[min(i+2*step, len(s.listed)-1)].Key
		ranges = append(ranges,
			sources.Range{After: key}, sources.Range{Through: key}, sources.Range{After: key, Through: later})
		if !s.listed[i].Container { // a bound just past a container may lie inside it
			runes := []rune(key)
			ranges = append(ranges, sources.Range{After: key + " "}, sources.Range{After: string(runes[:len(runes)-1]), Through: later + " "})
		}
	}
	return ranges
}

func (s *suite) checkRanges(ctx context.Context) error {
	for _, r := range s.ranges() {
		err := s.with(func(src sources.Source) error {
			var got []sources.Object
			for obj, err := range src.Objects(ctx, r) {
				if err != nil {
					return err
				}
				// The first object of a range shows whether a source that skips ahead lands on the right bytes.
				if len(got) == 0 {
					if err := s.read(ctx, obj, span{0, headerBytes}); err != nil {
						return err
					}
				}
				got = append(got, obj)
			}
			return sameObjects(got, s.within(r))
		})
		if err != nil {
			return fmt.Errorf("%q: %w", r, err)
		}
	}
	return nil
}

func (s *suite) within(r sources.Range) []sources.Object {
	return slices.DeleteFunc(slices.Clone(s.listed), func(obj sources.Object) bool { return !r.Contains(obj.Key) })
}

func sameObjects(got, want []sources.Object) error {
	for i := range max(len(got), len(want)) {
		switch {
		case i == len(got) || i < len(want) && got[i].Key > want[i].Key:
			return fmt.Errorf("key %q is missing or out of order", want[i].Key)
		case i == len(want) || got[i].Key < want[i].Key:
			return fmt.Errorf("key %q does not belong here", got[i].Key)
		}
		if g, w := describe(got[i]), describe(want[i]); g != w {
			return fmt.Errorf("key %q was %s and is now %s", got[i].Key, w, g)
		}
	}
	return nil
}

// describe gives what must stay the same from one listing to the next.
func describe(o sources.Object) string {
	return fmt.Sprintf("{name %q, uri %q, member %q, size %d, modified %s, etag %q, version %q, container %t, failed %t}",
		o.Name, o.URI, o.Member, o.Size, o.Modified.UTC(), o.ETag, o.VersionID, o.Container, o.Err != nil)
}

// checkEarlyStop relies on the panic that Go raises when an iterator yields after its loop has ended.
func (s *suite) checkEarlyStop(ctx context.Context) error {
	for _, stopAt := range []int{0, len(s.listed) / 2, len(s.listed) - 1} {
		err := s.with(func(src sources.Source) error {
			seen := 0
			for obj, err := range src.Objects(ctx, sources.Range{}) {
				if err != nil {
					return err
				}
				if seen == stopAt {
					return s.read(ctx, obj, span{0, 1})
				}
				seen++
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// checkCancellation lets a cancelled listing bring what it already has, but never end as if it were whole.
func (s *suite) checkCancellation(ctx context.Context) error {
	for _, cancelAt := range []int{0, 1} {
		err := s.with(func(src sources.Source) error {
			ctx, cancel := context.WithCancel(ctx)
			defer cancel()
			if cancelAt == 0 {
				cancel()
			}
			var broke error
			seen := 0
			for obj, err := range src.Objects(ctx, sources.Range{}) {
				switch {
				case broke != nil:
					return errors.New("the listing goes on after an error")
				case errors.Is(obj.Err, context.Canceled):
					return fmt.Errorf("%q carries the cancellation as its own failure", obj.Name)
				}
				if broke = err; err == nil {
					seen++
				}
				if seen == cancelAt {
					cancel()
				}
			}
			switch {
			case broke != nil && !errors.Is(broke, context.Canceled):
				return fmt.Errorf("the listing's error does not wrap context.Canceled: %w", broke)
			case broke == nil && seen < len(s.listed):
				return errors.New("the listing ended early with no error, so it looks complete")
			case broke == nil && cancelAt == 0 && seen > 0:
				return errors.New("the listing ignores its context")
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}
