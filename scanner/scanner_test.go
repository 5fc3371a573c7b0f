package scanner

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"iter"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/bulksniff/bulksniff/sniff/verdict"
	"github.com/bulksniff/bulksniff/sources"
)

func TestWhichRowsAreWritten(t *testing.T) {
	b := &bucket{objects: map[string]stored{
		"clean": picture, "low": generic, "high": page,
		"cold":   {contentType: "image/png", body: pngBytes, skipped: sources.SkipColdStorage},
		"denied": {err: fs.ErrPermission},
		"gone":   {err: sources.ErrVanished},
	}}
	wantTally := Tally{
		Objects: 5, Mislabeled: 1, Dangerous: 1, Errors: 1, Skipped: 1,
		BySeverity: map[verdict.Severity]int64{verdict.Low: 1, verdict.High: 1},
		ByRule:     map[verdict.Rule]int64{verdict.GenericType: 1, verdict.ScriptSeen: 1},
		ByError:    map[sources.Code]int64{sources.CodeAccessDenied: 1},
		BySkip:     map[sources.SkipReason]int64{sources.SkipColdStorage: 1},
	}
	for name, c := range map[string]struct {
		options Options
		want    []string
	}{
		"default": {Options{}, []string{"cold", "denied", "high", "low"}},
		"all":     {Options{All: true}, []string{"clean", "cold", "denied", "high", "low"}},
		"high":    {Options{MinSeverity: verdict.High}, []string{"cold", "denied", "high"}},
	} {
		got, summary := mustScan(t, c.options, b)
		same(t, name+": rows", got.names(), c.want)
		same(t, name+": tally", summary.Tally, wantTally)
		same(t, name+": vanished", summary.Vanished, 1)
	}
}

func TestGlobsApplyBeforeAnyRead(t *testing.T) {
	b := &bucket{objects: map[string]stored{"a.html": page, "a.png": picture, "tmp/b.html": page, "x/tmp/y/c.html": page, "x/d.html": page}}
	got, summary := mustScan(t, Options{Include: []string{"*.html"}, Exclude: []string{"tmp"}}, b)
	same(t, "rows", got.names(), []string{"a.html", "x/d.html"})
	same(t, "reads", b.reads.Load(), 2)
	same(t, "excluded", summary.Excluded, 3)
}

func TestTrustDoesNotFollowDotDot(t *testing.T) {
	b := &bucket{objects: map[string]stored{"site/a.html": page, "site/../b.html": page, "up/site/c.html": page}}
	got, _ := mustScan(t, Options{Trusted: []string{"site/**"}}, b)
	same(t, "rows", got.names(), []string{"site/../b.html", "up/site/c.html"})
}

func TestAnEmptyScanIsNotClean(t *testing.T) {
	empty := Input{Name: "mem://typo", Source: &bucket{}}
	for name, c := range map[string]struct {
		options Options
		inputs  []Input
		want    string
	}{
		"empty":        {inputs: []Input{empty}, want: "no objects in mem://typo"},
		"one of two":   {inputs: []Input{empty, input(mixedBucket(3))}, want: "no objects in mem://typo"},
		"all excluded": {Options{Include: []string{"*.typo"}}, []Input{input(mixedBucket(3))}, "globs"},
		"tiny sample":  {Options{SamplePercent: 1e-9}, []Input{input(mixedBucket(3))}, "sample"},
	} {
		summary, err := newScanner(t, c.options).Scan(t.Context(), &rows{}, c.inputs...)
		if !errors.Is(err, ErrNoObjects) || !strings.Contains(err.Error(), c.want) || summary.Complete {
			t.Errorf("%s: complete = %v, error = %v", name, summary.Complete, err)
		}
		c.options.AllowEmpty = true
		if _, err := newScanner(t, c.options).Scan(t.Context(), &rows{}, c.inputs...); err != nil {
			t.Errorf("%s, with AllowEmpty: %v", name, err)
		}
	}
}

func TestABrokenListingKeepsItsEarlierRows(t *testing.T) {
	for _, listed := range []int{0, 500} {
		b := mixedBucket(1000)
		b.onList = failAt(keyOf(listed), fs.ErrPermission)
		var got rows
		summary, err := newScanner(t, Options{All: true}).Scan(t.Context(), &got, input(b))
		listErr, ok := errors.AsType[*ListError](err)
		if !ok || !errors.Is(err, fs.ErrPermission) || listErr.Partial != (listed > 0) || summary.Complete {
			t.Errorf("after %d keys: complete = %v, error = %#v", listed, summary.Complete, err)
		}
		same(t, "rows", len(got), listed)
	}
}

// fixed is a source of the given objects.
type fixed []sources.Object

func (f fixed) Objects(context.Context, sources.Range) iter.Seq2[sources.Object, error] {
	return func(yield func(sources.Object, error) bool) {
		for _, obj := range f {
			if !yield(obj, nil) {
				return
			}
		}
	}
}

func TestAFailedReadIsNeverClean(t *testing.T) {
	open := func(body io.Reader) sources.OpenerFunc {
		return func(context.Context, int64, int64) (sources.Content, error) {
			return sources.Content{Body: io.NopCloser(body)}, nil
		}
	}
	got, summary := mustScan(t, Options{}, fixed{
		{Key: "1", URI: "cut", Body: open(io.MultiReader(strings.NewReader("text"), iotest.ErrReader(io.ErrUnexpectedEOF)))},
		{Key: "2", URI: "panics", Body: open(nil)},
		{Key: "3", URI: "listed", Err: fs.ErrPermission},
		{Key: "4", URI: "short", Body: open(iotest.OneByteReader(strings.NewReader("text")))},
	})
	same(t, "rows", got.names(), []string{"cut", "panics", "listed"})
	same(t, "errors", summary.ByError, map[sources.Code]int64{sources.CodeReadFailed: 2, sources.CodeAccessDenied: 1})
}

func TestContainersCountOnlyWhenWrong(t *testing.T) {
	b := &bucket{objects: map[string]stored{"1": picture, "2": page, "3": {err: fs.ErrPermission}, "4.png": picture}}
	var objects fixed
	for _, key := range b.keys(sources.Range{}) {
		obj := b.object(key)
		obj.Container = key != "4.png"
		objects = append(objects, obj)
	}
	got, summary := mustScan(t, Options{All: true, Include: []string{"*.png"}}, objects)
	same(t, "rows", got.names(), []string{"2", "3", "4.png"})
	same(t, "objects", summary.Objects, 3)
}

func TestArchivesMetOnTheWay(t *testing.T) {
	b := &bucket{objects: map[string]stored{"a": bundle("3 nested"), "b": bundle("3 cut"), "c": page, "site": bundle("3")}}
	got, summary := mustScan(t, Options{Archives: bundler{}, Trusted: []string{"site"}, Exclude: []string{"k*"}, Workers: 1}, b)
	same(t, "rows", got.names(), []string{
		"a!inner!k000001", "a!k000001", "a!k000002",
		"b!k000001", "b!k000002", "b",
		"c",
		"site!k000001",
	})
	same(t, "errors", summary.ByError, map[sources.Code]int64{sources.CodeCorruptArchive: 1})
}

func TestManyAndLargeArchivesStayInOrder(t *testing.T) {
	b := &bucket{objects: map[string]stored{keyOf(0): bundle("3000")}}
	for i := 1; i < 4*maxSpools; i++ {
		b.objects[keyOf(i)] = bundle("1")
	}
	got, _ := mustScan(t, Options{Archives: bundler{}, All: true}, b)
	if names := got.names(); len(names) != 3001+2*(4*maxSpools-1) || !slices.IsSorted(names) {
		t.Errorf("%d rows, sorted = %v", len(names), slices.IsSorted(names))
	}
}

type knownURIs []string

func (k knownURIs) Has(r Result) (bool, error) { return slices.Contains(k, r.URI), nil }

func TestBaselineHidesRowsAndStillCountsThem(t *testing.T) {
	b := &bucket{objects: map[string]stored{"old": page, "new": generic, "denied": {err: fs.ErrPermission}}}
	got, summary := mustScan(t, Options{Baseline: knownURIs{"mem://old", "mem://denied"}}, b)
	same(t, "rows", got.names(), []string{"new"})
	same(t, "dangerous, known, known errors", []int64{summary.Dangerous, summary.Known.Objects, summary.Known.Errors}, []int64{1, 2, 1})
	same(t, "reaches low, high", []bool{summary.Reaches(verdict.Low), summary.Reaches(verdict.High)}, []bool{true, false})
}

func TestIgnores(t *testing.T) {
	b := &bucket{objects: map[string]stored{"a/page": page, "a/pic": generic, "b/page": page, "c/denied": {err: fs.ErrPermission}}}
	got, summary := mustScan(t, Options{Ignores: []Ignore{
		{Globs: []string{"a/**"}, Rules: []verdict.Rule{verdict.ScriptSeen}, Expires: time.Now().Add(time.Hour)},
		{Globs: []string{"b/**"}, Expires: time.Now().Add(-time.Hour)},
		{Globs: []string{"c/**"}},
	}}, b)
	same(t, "rows", got.names(), []string{"a/pic", "b/page", "c/denied"})
	same(t, "ignored, dangerous", []int64{summary.Ignored, summary.Dangerous}, []int64{1, 1})
}

func TestBadOptionsAreRefused(t *testing.T) {
	for name, options := range map[string]Options{
		"short header": {HeaderBytes: 512},
		"huge header":  {HeaderBytes: MaxHeaderBytes + 1},
		"workers":      {Workers: -1},
		"glob":         {Trusted: []string{"a["}},
		"sample":       {SamplePercent: 101},
		"ignore all":   {Ignores: []Ignore{{}}},
	} {
		if _, err := New(options); err == nil {
			t.Errorf("%s: accepted", name)
		}
	}
}
