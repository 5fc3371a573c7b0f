package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/bulksniff/bulksniff/internal/awsconf"
	"github.com/bulksniff/bulksniff/internal/text"
	"github.com/bulksniff/bulksniff/sources"
	"github.com/bulksniff/bulksniff/sources/archive"
	"github.com/bulksniff/bulksniff/sources/dir"
	"github.com/bulksniff/bulksniff/sources/list"
	"github.com/bulksniff/bulksniff/sources/s3"
)

// An objectVisitor gets an object while it can be read, and the name that --trusted is to match: as in a scan, the
// members of an inner archive inherit its trust.
type objectVisitor func(obj sources.Object, trustName string) error

// findObjects visits what the user named. That is one object, unless an archive repeats a name.
func (a *app) findObjects(ctx context.Context, f *explainFlags, target string, visit objectVisitor) error {
	if f.versionID != "" && !awsconf.IsURL(target) {
		return errors.New("--version-id is only for an s3:// object")
	}
	var obj sources.Object
	var err error
	switch scheme := urlScheme.FindStringSubmatch(target); {
	case target == "-":
		return a.findOnStdin(ctx, f, visit)
	case awsconf.IsURL(target):
		config := f.s3.config()
		config.ReadCold = f.readCold
		var client *s3.Client
		if client, err = s3.NewClient(ctx, config); err != nil {
			return err
		}
		defer client.Close()
		obj, err = client.Object(ctx, target, f.versionID)
	case list.IsURL(target):
		obj, err = list.URL(target)
	case scheme != nil:
		err = fmt.Errorf("cannot read %s:// URLs: give a file, s3://bucket/key or an http(s) URL", scheme[1])
	default:
		obj, err = dir.File(target)
	}
	if err != nil {
		if sources.CodeOf(err) == sources.CodeAccessDenied && !sources.IsFatal(err) {
			return &exitError{exitIncomplete, err}
		}
		return err
	}
	if len(f.members) == 0 {
		return visit(obj, cmp.Or(f.name, obj.Name))
	}
	return a.findInArchive(ctx, f, obj, f.members, visit)
}

func (a *app) findOnStdin(ctx context.Context, f *explainFlags, visit objectVisitor) error {
	if file, ok := a.stdin.(*os.File); ok && isTerminal(file) {
		return errors.New("- reads the object from stdin, which is a terminal: pipe it in")
	}
	if len(f.members) == 0 {
		body := newStreamOpener(ctx, a.stdin)
		defer body.stream.Close()
		return visit(sources.Object{Key: "-", URI: "-", Stat: sources.Stat{Size: -1}, Body: body}, f.name)
	}
	source, err := archive.OpenStream(ctx, "-", a.stdin, f.archive.options())
	if err != nil {
		return err
	}
	return a.findMembers(ctx, f, source, "stdin", f.members, visit)
}

func (a *app) findInArchive(ctx context.Context, f *explainFlags, obj sources.Object, names []string, visit objectVisitor) error {
	where := text.Location(obj.URI, obj.Member, obj.VersionID)
	source, err := archive.Open(ctx, obj, f.archive.options())
	if errors.Is(err, archive.ErrNotArchive) {
		return fmt.Errorf("%s has no members: it is not a tar or zip archive, or it is in cold storage (see --read-cold)", where)
	} else if err != nil {
		return unreadable(where, err)
	}
	return a.findMembers(ctx, f, source, where, names, visit)
}

// findMembers reads the archive to its end, since a later member of the same name may be the one that does harm. It
// closes the source.
func (a *app) findMembers(ctx context.Context, f *explainFlags, source *archive.Source, where string, names []string, visit objectVisitor) error {
	defer source.Close()
	found := false
	var damage error
	for member, err := range source.Objects(ctx, sources.Range{}) {
		switch {
		case err != nil:
			damage = err
		case member.Container && member.Err != nil && !isNamed(member, names[0]):
			damage = member.Err
		case isNamed(member, names[0]) && len(member.Member) == len(f.members)-len(names)+1:
			found = true
			if len(names) == 1 {
				err = visit(member, member.Member[0])
			} else if err = member.Err; err == nil {
				err = a.findInArchive(ctx, f, member, names[1:], visit)
			}
			if err != nil {
				return err
			}
		}
	}
	switch {
	case damage != nil:
		return unreadable("all of "+where, damage)
	case !found:
		return fmt.Errorf("%s has no member %s: 'bulksniff scan --all' lists the members", where, text.Name(names[0]))
	}
	return nil
}

// isNamed also takes a name as rows spell it.
func isNamed(obj sources.Object, name string) bool {
	if len(obj.Member) == 0 {
		return false
	}
	last := obj.Member[len(obj.Member)-1]
	return last == name || text.Encode(last) == name
}

// unreadable gives the exit code that a scan would: 2 for what is not there, and 3 for what cannot be read.
func unreadable(what string, cause error) error {
	err := fmt.Errorf("cannot read %s: %w", what, cause)
	if sources.CodeOf(cause) == sources.CodeNotFound || errors.Is(cause, sources.ErrVanished) || sources.IsFatal(cause) {
		return err
	}
	return &exitError{exitIncomplete, err}
}
