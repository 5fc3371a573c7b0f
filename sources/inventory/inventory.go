// Package inventory is the source for an S3 Inventory report in gzipped CSV or Parquet.
//
// The report takes the place of a listing. It has no Content-Type, so each object is still read from its bucket, as it
// is now. One that has been deleted since fails with [sources.ErrVanished].
package inventory

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"strings"

	"github.com/bulksniff/bulksniff/sources"
	"github.com/bulksniff/bulksniff/sources/s3"
)

// Options chooses among a report's rows. Delete markers are always left out.
type Options struct {
	// Versions gives noncurrent versions too. The report must list them.
	Versions bool
}

// A Source gives the objects of one report. Keys are positions in it: the number of a file, and of a row.
//
// No row of a file is used before the whole file has matched its checksum, so a file on S3 is first copied to the
// folder for temporary files. Only one is kept at a time.
type Source struct {
	client   *s3.Client
	options  Options
	manifest *manifest
}

// Open reads a report's manifest.json, given its path or s3:// URL, or that of its folder. It verifies the
// manifest.checksum beside it, if there is one. The client reads both the report and the objects.
func Open(ctx context.Context, client *s3.Client, manifestPath string, options Options) (*Source, error) {
	m, err := readManifest(ctx, client, manifestPath)
	if err == nil && options.Versions && !m.hasVersions() {
		err = errors.New("it lists only current versions: have the inventory include all versions, or scan without them")
	}
	if err != nil {
		return nil, fmt.Errorf("inventory %s: %w", manifestPath, err)
	}
	return &Source{client: client, options: options, manifest: m}, nil
}

// Pin implements [sources.PinnedSource]. It is a digest of the manifest, which holds the checksum of every file.
func (s *Source) Pin() string { return s.manifest.digest }

// Concurrency implements [sources.ConcurrentSource].
func (s *Source) Concurrency() int { return s.client.Concurrency() }

// Objects implements [sources.Source]. It opens only the files that r reaches into.
func (s *Source) Objects(ctx context.Context, r sources.Range) iter.Seq2[sources.Object, error] {
	return func(yield func(sources.Object, error) bool) {
		for file := range s.manifest.Files {
			if r.After >= keyAt(file, lastRow) || r.EndsBefore(keyAt(file, 1)) || r.EndsBefore(r.After) {
				continue
			}
			number := int64(0)
			for row, err := range s.rows(ctx, file) {
				if err = cmp.Or(ctx.Err(), err); err != nil {
					yield(sources.Object{}, err)
					return
				}
				number++
				key := keyAt(file, number)
				if r.EndsBefore(key) {
					return
				}
				if key > r.After && s.wants(row) && !yield(s.object(key, row), nil) {
					return
				}
			}
		}
	}
}

// lastRow is beyond the end of any file. Rows count from 1.
const lastRow = 999_999_999_999

func keyAt(file int, row int64) string { return fmt.Sprintf("%07d/%012d", file, row) }

func (s *Source) wants(r row) bool {
	isFolder := r.Size == 0 && strings.HasSuffix(r.Key, "/")
	return !r.deleteMarker && !isFolder && (s.options.Versions || !r.Noncurrent)
}

func (s *Source) object(key string, r row) sources.Object {
	if s.options.Versions {
		r.VersionID = cmp.Or(r.VersionID, "null") // stored before versioning was turned on
	} else {
		r.VersionID = "" // what a browser gets is the current version, even if that is newer than the report
	}
	obj := s.client.Listed(r.Entry)
	obj.Key = key
	return obj
}

// rows yields every row of one file.
func (s *Source) rows(ctx context.Context, file int) iter.Seq2[row, error] {
	return func(yield func(row, error) bool) {
		entry := s.manifest.Files[file]
		fail := func(err error) { yield(row{}, fmt.Errorf("inventory file %s: %w", entry.Key, err)) }
		data, err := s.fetch(ctx, entry)
		if err != nil {
			fail(err)
			return
		}
		defer data.Close()
		rows := readParquet(data.SectionReader)
		if s.manifest.isCSV() {
			rows = readCSV(data, s.manifest.FileSchema)
		}
		number := 0
		for r, err := range rows {
			if number++; err == nil {
				err = r.check()
			}
			if err != nil {
				fail(fmt.Errorf("row %d: %w", number, err))
				return
			}
			if !yield(r, nil) {
				return
			}
		}
	}
}
