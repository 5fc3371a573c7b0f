package cli

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/bulksniff/bulksniff/internal/atomicfile"
	"github.com/bulksniff/bulksniff/internal/state"
)

const markFormat = "%d:%08x"

// A resultFile takes rows as they are found. What it held before stays until the first of them.
type resultFile struct {
	path    string
	file    *os.File
	regular bool
	created bool

	end     state.Mark // of the rows that belong to this run
	trimmed bool       // nothing lies past end
	named   bool       // the folder's entry is durable
}

func openResultFile(path string) (*resultFile, error) {
	info, statErr := os.Stat(path)
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o666)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, fmt.Errorf("cannot write %s: %w; give -o a file in a folder that exists and is writable", path, pathErr.Err)
	} else if err != nil {
		return nil, err
	}
	created := statErr != nil
	return &resultFile{path: path, file: file, created: created, regular: created || info.Mode().IsRegular()}, nil
}

func (f *resultFile) trim() error {
	if f.trimmed || !f.regular {
		return nil
	}
	if err := f.file.Truncate(f.end.Length); err != nil {
		return err
	}
	_, err := f.file.Seek(f.end.Length, io.SeekStart)
	f.trimmed = err == nil
	return err
}

// Write takes whole rows, and leaves none half written on a full disk.
func (f *resultFile) Write(rows []byte) (int, error) {
	if err := f.trim(); err != nil {
		return 0, err
	}
	if _, err := f.file.Write(rows); err != nil {
		f.trimmed = false
		_ = f.trim() // the write's error is the one to report
		return 0, err
	}
	return f.end.Write(rows)
}

func (f *resultFile) mark() (string, error) {
	if err := f.file.Sync(); err != nil {
		return "", err
	}
	if !f.named {
		if err := atomicfile.SyncDir(filepath.Dir(f.path)); err != nil {
			return "", err
		}
		f.named = true
	}
	return fmt.Sprintf(markFormat, f.end.Length, f.end.CRC), nil
}

func (f *resultFile) rewind(mark string) error {
	var end state.Mark
	if _, err := fmt.Sscanf(mark, markFormat, &end.Length, &end.CRC); err != nil {
		return fmt.Errorf("%s was not a regular file then", f.path)
	}
	if intact, err := end.Begins(f.path); err != nil {
		return err
	} else if !intact {
		return fmt.Errorf("%s no longer begins with the rows written so far", f.path)
	}
	if f.end = end; end.Length == 0 {
		return nil
	}
	return f.trim()
}

func (f *resultFile) close(complete bool) error {
	if complete {
		return errors.Join(f.trim(), f.file.Close())
	}
	err := f.file.Close()
	if f.created && !f.trimmed {
		// An empty file would pass for a clean result.
		err = errors.Join(err, os.Remove(f.path))
	}
	return err
}
