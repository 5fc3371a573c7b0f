package report

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/bulksniff/bulksniff/internal/text"
	"github.com/bulksniff/bulksniff/scanner"
)

const (
	maxFolderLength = 1024
	maxPrefixes     = 4096
	separators      = `/\`
	memberMark      = "!/"
)

// folderOf returns where an object is, up to and with the last separator. An archive is a folder too.
func folderOf(r *scanner.Result) string {
	path := r.URI
	if len(r.Member) > 0 {
		path += memberMark + strings.Join(r.Member, memberMark)
	}
	return upToSeparator(path[:min(len(path), maxFolderLength)])
}

func upToSeparator(path string) string { return path[:strings.LastIndexAny(path, separators)+1] }

func commonFolder(a, b string) string {
	if strings.HasPrefix(b, a) {
		return a
	}
	n := 0
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	return upToSeparator(a[:n])
}

// A place counts some objects, and knows the deepest folder that holds them all.
type place struct {
	folder      string
	count       int64
	counts      spread
	first, last time.Time
	// rest marks what remains of a folder once other places have been named.
	rest bool
	// rooted says that some of the objects have a URL or an absolute path.
	rooted bool
}

func placeOf(r *scanner.Result) place {
	p := place{folder: folderOf(r), count: 1, first: r.Modified, last: r.Modified}
	p.counts[r.Severity] = 1
	p.rooted = strings.HasPrefix(p.folder, "/") || strings.Contains(p.folder, "://") || windowsPath.MatchString(p.folder)
	return p
}

func (p *place) add(o place) {
	if p.count == 0 {
		p.folder = strings.Clone(o.folder)
	} else {
		p.folder = commonFolder(p.folder, o.folder)
	}
	p.count += o.count
	p.rooted = p.rooted || o.rooted
	p.counts.add(o.counts)
	if !o.first.IsZero() && (p.first.IsZero() || o.first.Before(p.first)) {
		p.first = o.first
	}
	if !o.last.IsZero() && (p.last.IsZero() || o.last.After(p.last)) {
		p.last = o.last
	}
}

func (p *place) name() string {
	name := text.Name(p.folder)
	if p.folder == "" && p.rooted {
		name = "several sources"
	} else if p.folder == "" {
		name = "./"
	}
	if p.rest {
		return "elsewhere in " + name
	}
	return name
}

func (p *place) dates() string {
	first, last := p.first.UTC().Format(time.DateOnly), p.last.UTC().Format(time.DateOnly)
	switch {
	case p.first.IsZero():
		return "no date"
	case first == last:
		return first
	}
	return first + " to " + last
}

// places divides objects at the first folder where their paths part. No fixed depth would do: uploads/USER/a.jpg has
// one cause and a million folders, and /srv/www/site/css has three levels that say nothing.
type places struct {
	all place
	// branches is keyed by the element that follows all.folder, or by "" for the objects directly in it.
	branches map[string]*place
	// pruned holds the branches that there was no room for. One that grows again is counted short.
	pruned place
}

func (p *places) add(one place, limit int) {
	before := p.all
	p.all.add(one)
	if p.branches == nil || len(p.all.folder) < len(before.folder) {
		p.branches, p.pruned = map[string]*place{}, place{}
		if before.count > 0 {
			p.branches[p.branchOf(before.folder)] = new(before)
		}
	}
	key := p.branchOf(one.folder)
	branch := p.branches[key]
	if branch == nil {
		if len(p.branches) >= limit {
			p.prune()
		}
		branch = new(place)
		p.branches[strings.Clone(key)] = branch
	}
	branch.add(one)
}

func (p *places) branchOf(folder string) string {
	below := folder[len(p.all.folder):]
	return below[:strings.IndexAny(below, separators)+1]
}

func (p *places) prune() {
	branches := p.largestFirst()
	for _, b := range branches[len(branches)/2:] {
		p.pruned.add(*b)
		delete(p.branches, p.branchOf(b.folder))
	}
}

func (p *places) largestFirst() []*place {
	return slices.SortedFunc(maps.Values(p.branches), func(a, b *place) int {
		return cmp.Or(cmp.Compare(b.count, a.count), strings.Compare(a.folder, b.folder))
	})
}

// divide returns up to n+1 places that hold every object once. A branch is named if the branches are few, or if it has
// minShare of the objects. One with fewer than minCount never is: a few strays show no pattern.
func (p *places) divide(n int, minShare float64, minCount int64) []place {
	var named []place
	branches, rest := p.largestFirst(), p.pruned
	few := len(branches) <= n && rest.count == 0
	for _, b := range branches {
		if b.count >= minCount && (few || len(named) < n && float64(b.count) >= minShare*float64(p.all.count)) {
			named = append(named, *b)
		} else {
			rest.add(*b)
		}
	}
	if rest.count > 0 {
		rest.rest = slices.ContainsFunc(named, func(b place) bool { return strings.HasPrefix(b.folder, rest.folder) })
		named = append(named, rest)
	}
	return named
}
