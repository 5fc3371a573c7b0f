package dir

import (
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/bulksniff/bulksniff/sources"
)

// A tree reaches what lies below one directory without following symbolic links. Names are slash-separated. It is
// safe for concurrent use.
type tree interface {
	// rest says that a listing has ended, so that what was kept open for its sake can go.
	rest()
	// openFolder takes "" for the directory itself, and otherwise a name with a closing slash.
	openFolder(name string) (folder, error)
	io.Closer
}

type files interface {
	openFile(name string) (file, error)
}

type folder interface {
	// files takes a name below the tree's directory, and works even after Close.
	files
	// readNames passes each regular file and folder to add, in any order. A folder's name ends in a slash, which
	// makes it sort where its contents do.
	readNames(add func(name string) error) error
	lstat(name string) (entryInfo, error)
	io.Closer
}

type file interface {
	// readSome reads at an offset, like io.ReaderAt, but may stop short with no error.
	readSome(p []byte, offset int64) (int, error)
	stat() (entryInfo, error)
	io.Closer
}

type entryInfo struct {
	sources.Stat
	regular bool
	inode   uint64 // 0 where it is unknown
	changed int64  // the inode's change time, which no program can set; 0 where it is unknown
}

var errReplaced = &sources.Error{Code: sources.CodeChanged, Err: errors.New("replaced by a link or another kind of file since it was listed")}

// failure words an error for a row, which has the path already.
func failure(action string, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return sources.ErrVanished
	}
	return fmt.Errorf("cannot %s: %w", action, withoutPath(err))
}

func statOf(info fs.FileInfo) sources.Stat {
	return sources.Stat{Size: info.Size(), Modified: info.ModTime().UTC()}
}
