// Package atomicfile replaces files so that a reader, or a crash, sees the old content or the new and nothing between.
package atomicfile

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
)

// tempPrefix starts the name of a file that is still being written. Directory scans know it.
const tempPrefix = ".bulksniff-tmp-"

// A File takes the place of its path on Commit. Until then the old file is untouched.
type File struct {
	file   *os.File
	target string // "" when writing straight to a device or a pipe
	stream bool   // file is this process's stdout or stderr, and stays open
}

// StreamAt returns stdout or stderr if path leads to it, as /dev/stdout does, and otherwise nil. A stream may be
// redirected to a log, which must be added to and never replaced.
func StreamAt(path string) *os.File {
	info, err := os.Stat(path)
	if err != nil {
		return nil
	}
	for _, stream := range []*os.File{os.Stdout, os.Stderr} {
		if open, err := stream.Stat(); err == nil && os.SameFile(info, open) {
			return stream
		}
	}
	return nil
}

// Create starts a replacement for path, which keeps the old file's permissions. A symlink is written through, and a
// device, a pipe, stdout or stderr is written directly.
func Create(path string) (*File, error) {
	if stream := StreamAt(path); stream != nil {
		return &File{file: stream, stream: true}, nil
	}
	old, err := os.Stat(path)
	exists := err == nil
	if exists && !old.Mode().IsRegular() {
		file, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return nil, err
		}
		return &File{file: file}, nil
	}
	path = followLinks(path)
	folder, _ := filepath.Split(path)
	file, err := os.OpenFile(folder+tempPrefix+rand.Text(), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, fmt.Errorf("cannot write %s: %w; check that its folder exists and is writable", path, pathErr.Err)
	} else if err != nil {
		return nil, err
	}
	f := &File{file: file, target: path}
	if exists {
		if err := file.Chmod(old.Mode().Perm()); err != nil {
			return nil, errors.Join(err, f.Close())
		}
	}
	return f, nil
}

// followLinks differs from filepath.EvalSymlinks in that the last target need not exist yet.
func followLinks(path string) string {
	const maxLinks = 40
	for range maxLinks {
		target, err := os.Readlink(path)
		if err != nil {
			break
		}
		folder, _ := filepath.Split(path)
		if path = target; !filepath.IsAbs(target) {
			path = folder + target // not cleaned, since ".." may follow a link
		}
	}
	return path
}

// Write adds to the new content.
func (f *File) Write(p []byte) (int, error) { return f.file.Write(p) }

// Commit makes the new content durable and puts it in place.
func (f *File) Commit() error {
	if f.stream {
		return nil
	}
	if f.target == "" {
		return f.file.Close()
	}
	if err := errors.Join(f.file.Sync(), f.file.Close()); err != nil {
		return err
	}
	if err := os.Rename(f.file.Name(), f.target); err != nil {
		return err
	}
	folder, _ := filepath.Split(f.target)
	return SyncDir(folder + ".")
}

// Close discards content that was not committed. It is meant to be deferred.
func (f *File) Close() error {
	if f.stream {
		return nil
	}
	_ = f.file.Close() // already closed after Commit
	if f.target == "" {
		return nil
	}
	if err := os.Remove(f.file.Name()); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// Write replaces the file at path with data.
func Write(path string, data []byte) error {
	f, err := Create(path)
	if err != nil {
		return err
	}
	defer f.Close()
	if _, err := f.Write(data); err != nil {
		return err
	}
	return f.Commit()
}

// SyncDir makes the names in a folder durable, where the system has a way to.
func SyncDir(path string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	defer dir.Close()
	if err := dir.Sync(); !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	return nil
}
