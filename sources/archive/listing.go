package archive

import (
	"context"
	"errors"
	"path"
	"strings"

	"github.com/bulksniff/bulksniff/sources"
)

// errListed ends a listing whose caller has all that it wants.
var errListed = errors.New("listed")

// A listing numbers the entries of an archive, and yields those in its range.
type listing struct {
	ctx     context.Context
	archive *Source
	keys    sources.Range
	yield   func(sources.Object, error) bool
	count   int64
}

func (l *listing) add(obj sources.Object) error {
	if err := l.ctx.Err(); err != nil {
		return err
	}
	obj.Key = ordinal(l.count)
	l.count++
	if l.keys.EndsBefore(obj.Key) || l.keys.Contains(obj.Key) && !l.yield(obj, nil) {
		return errListed
	}
	return nil
}

// addMember completes obj, whose Name is as the archive has it, and adds it.
func (l *listing) addMember(obj sources.Object) error {
	s := l.archive
	if len(s.obj.Member) > 0 {
		if err := s.budget.spend(nestedMemberCost(s.obj.Member)); err != nil {
			return err
		}
	}
	obj.Member = append(append(make([]string, 0, len(s.obj.Member)+1), s.obj.Member...), obj.Name)
	if obj.Name = extractedName(obj.Name); obj.Container {
		obj.Name += "/" // so that nothing is made of its extension
	}
	obj.URI, obj.Endpoint, obj.VersionID, obj.Noncurrent = s.obj.URI, s.obj.Endpoint, s.obj.VersionID, s.obj.Noncurrent
	return l.add(obj)
}

func ordinal(n int64) string {
	var digits [12]byte
	for i := len(digits) - 1; i >= 0; i-- {
		digits[i] = '0' + byte(n%10)
		n /= 10
	}
	return string(digits[:])
}

// extractedName returns the path at which a member would land. Globs match that, so that "static/../a.html" gains no
// trust from "static/**", and "./a.html" is "a.html".
func extractedName(name string) string {
	name, _, _ = strings.Cut(name, "\x00")
	if name = path.Clean(name); name == "/" {
		return "."
	}
	return strings.TrimPrefix(name, "/")
}

// sameExtension reports whether two names for one member lead to the same type. Only ASCII counts, since the names
// may be in different encodings.
func sameExtension(a, b string) bool {
	return strings.EqualFold(path.Ext(asciiOf(a)), path.Ext(asciiOf(b)))
}

func asciiOf(name string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\\':
			return '/'
		case r > '~':
			return -1
		}
		return r
	}, name)
}
