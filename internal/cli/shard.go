package cli

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/bulksniff/bulksniff/internal/shard"
	"github.com/bulksniff/bulksniff/scanner"
	"github.com/bulksniff/bulksniff/sink"
	"github.com/bulksniff/bulksniff/sniff/verdict"
	"github.com/bulksniff/bulksniff/sources"
)

// indexVariables are where Kubernetes, AWS Batch and Slurm put a task's place in its array.
var indexVariables = []string{"JOB_COMPLETION_INDEX", "AWS_BATCH_JOB_ARRAY_INDEX", "SLURM_ARRAY_TASK_ID"}

// scanShard is one task of an array job. Its exit code speaks to the engine: 0 done, 2 do not retry, 3 retry.
func (a *app) scanShard(ctx context.Context, flags *scanFlags, args []string) error {
	if err := flags.checkShard(); err != nil {
		return err
	}
	if err := flags.checkFiles(nil); err != nil {
		return err
	}
	if flags.gate.failOn != verdict.None || flags.baselinePath != "" {
		a.warn("a shard leaves --fail-on and --baseline to merge: give them there")
	}
	summary, err := a.completeShard(ctx, flags, args)
	if err != nil && summary.Started.IsZero() {
		return retryable(err)
	}
	outcome := exitError{code: exitOK}
	if err != nil {
		summary.Complete, summary.Stopped = false, err.Error()
		if outcome = failedOutcome(ctx, &summary, err); isPassing(err) {
			outcome.code = exitIncomplete
		}
	}
	if !flags.quiet {
		a.printSummary(&summary)
	}
	return a.closeRun(&summary, outcome, flags.summaryPath, flags.metricsPath)
}

func (f *scanFlags) checkShard() error {
	switch {
	case f.fleet.shards == "":
		return errors.New("--shard needs --shards FILE, which split writes")
	case f.outputPath == "" || f.outputPath == "-":
		return errors.New("--shards needs -o DIR, a folder that all the tasks can write to, local or on S3")
	case f.format != "" && f.format != sink.FormatJSONL:
		return errors.New("a shard's rows are always JSONL: give --format to merge")
	case f.stateDir != "":
		return errors.New("a shard keeps no --state, and a retry starts it afresh: drop it, and make shards small enough to redo")
	}
	if info, err := os.Stat(f.outputPath); err == nil && !info.IsDir() {
		return fmt.Errorf("with --shards, -o names a folder, and %s is a file", f.outputPath)
	}
	return cmp.Or(checkLocation("--shards", f.fleet.shards), checkLocation("-o", f.outputPath))
}

// completeShard returns the summary of the attempt that counts, or of this one if it failed.
func (a *app) completeShard(ctx context.Context, flags *scanFlags, args []string) (none scanner.Summary, err error) {
	store := shard.NewStore(flags.s3.settings())
	defer store.Close()
	plan, err := shard.ReadPlan(ctx, store, flags.fleet.shards)
	if _, isCount := strconv.Atoi(flags.fleet.shards); errors.Is(err, os.ErrNotExist) && isCount == nil {
		return none, errors.New("scan takes the FILE that split wrote for --shards, not a number")
	} else if errors.Is(err, os.ErrNotExist) {
		return none, fmt.Errorf("there is no shard file %s: write it with split", flags.fleet.shards)
	} else if err != nil {
		return none, err
	}
	index, err := flags.fleet.index(len(plan.Shards))
	if err != nil {
		return none, err
	}
	name := string(plan.Source.Location)
	if slices.ContainsFunc(slices.Concat(args, flags.fleet.from, flags.fleet.inventories), func(given string) bool { return given != name }) {
		return none, fmt.Errorf("%s divides %s: name no other source", flags.fleet.shards, name)
	}
	flags.versions = flags.versions || plan.Source.Versions
	flags.rate /= float64(len(plan.Shards))

	bar := a.newProgress("object", -1, flags.quiet)
	defer bar.clear()
	options := flags.scannerOptions(bar)
	options.AllowEmpty, options.MinSeverity = true, verdict.Info // merge decides both, and needs every finding
	s, err := scanner.New(options)
	if err != nil {
		return none, err
	}
	run, err := shard.Join(ctx, store, flags.outputPath, plan, flags.shardOptions())
	if err != nil {
		return none, err
	}
	if record, err := run.Record(ctx, index); err != nil {
		return none, err
	} else if record != nil {
		a.remark(flags.quiet, "shard %d was completed already, at %s", index, record.Summary.Finished.Format("2006-01-02 15:04 MST"))
		return record.Summary, nil
	}

	set, err := a.newSourceSet(flags)
	if err != nil {
		return none, err
	}
	defer set.close()
	source, err := set.openDivided(ctx, plan.Source)
	if err != nil {
		return none, err
	}
	if pinOf(source) != plan.Source.Pin {
		return none, fmt.Errorf("%s has changed since it was split: put it back, or split it again for a new run", name)
	}
	// A mount that one node lacks must not pass for a clean shard.
	if plan.Source.Kind == shard.Directory && plan.Shards[index].Objects > 0 && !flags.allowEmpty && isEmpty(ctx, source) {
		return none, fmt.Errorf("%s has no files here, and had some when it was split: check that it is mounted, or pass --allow-empty", name)
	}
	attempt, err := run.Begin(index)
	if err != nil {
		return none, err
	}
	defer attempt.Close()
	a.remark(flags.quiet, "scanning shard %d of %s", index, name)
	summary, err := s.Scan(ctx, attempt, scanner.Input{Name: name, Source: source, Range: plan.Shards[index].Range()})
	if err != nil {
		return summary, err
	}
	won, err := attempt.Commit(ctx, summary)
	if bar.clear(); err == nil && !won {
		a.remark(flags.quiet, "another task completed shard %d first, and its rows count", index)
	}
	return summary, err
}

func isEmpty(ctx context.Context, source sources.Source) bool {
	for range source.Objects(ctx, sources.Range{}) {
		return false
	}
	return true
}

func (a *app) remark(quiet bool, format string, args ...any) {
	if !quiet {
		a.warn(fmt.Sprintf(format, args...))
	}
}

// index returns this task's shard, of n.
func (f *fleetFlags) index(n int) (int, error) {
	from, value := "--shard", f.shard
	for _, name := range indexVariables {
		if value == "" {
			from, value = name, os.Getenv(name)
		}
	}
	if value == "" {
		return 0, fmt.Errorf("give --shard, or run as an array job that sets %s", listOf(indexVariables))
	}
	index, err := strconv.Atoi(strings.TrimSpace(value))
	if err != nil || index < 0 || index >= n {
		return 0, fmt.Errorf("%s is %q, and the shards are numbered 0 to %d: give the array that range", from, value, n-1)
	}
	return index, nil
}

// shardOptions holds digests, since a served header may be a secret.
func (f *scanFlags) shardOptions() shard.Options {
	judgement := map[string]string{}
	set := func(values []string) []string { return slices.Compact(slices.Sorted(slices.Values(values))) }
	var ignores []string
	for _, ignore := range f.ignores {
		ignores = append(ignores, fmt.Sprint(ignore.Globs, ignore.Rules, ignore.Expires.Unix()))
	}
	judge := f.judge.options()
	for name, value := range map[string]any{
		"version of the rules":   verdict.RulesVersion,
		"set of severities":      judge.Severities,
		"set of ignores":         set(ignores),
		"set of judgement flags": judge, // stands for any that has no line of its own
		"archive limit":          f.archive.options(),
		"--algorithm":            judge.Algorithm,
		"--context":              judge.Context,
		"--served-header":        judge.ServedHeader,
		"--map":                  judge.Extensions,
		"--deep":                 judge.Deep,
		"--header-bytes":         f.judge.headerBytes,
		"--trusted":              set(f.judge.trusted),
		"--include":              set(f.include),
		"--exclude":              set(f.exclude),
		"--sample":               float64(f.sample),
		"--archives":             f.archives,
		"--versions":             f.versions,
		"--read-cold":            f.readCold,
	} {
		judgement[name] = fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%#v", value)))
	}
	return shard.Options{Judgement: judgement, All: f.all, MinSeverity: f.minSeverity, AllowEmpty: f.allowEmpty}
}

// isPassing reports whether err is the store's failure, which a later attempt may not meet.
func isPassing(err error) bool {
	code := sources.CodeOf(err)
	return code == sources.CodeUnavailable || code == sources.CodeTimeout
}

// retryable gives such a failure the exit code that has an engine try again.
func retryable(err error) error {
	if err != nil && isPassing(err) {
		return &exitError{exitIncomplete, err}
	}
	return err
}
