package cli

import (
	"testing"

	"github.com/spf13/pflag"

	"github.com/bulksniff/bulksniff/sources/archive"
)

func TestArchiveFlags(t *testing.T) {
	var limits archiveFlags
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	limits.register(flags)
	if err := flags.Parse([]string{"--archive-depth=2", "--archive-spool=1.5 GiB", "--archive-memory=64mb"}); err != nil {
		t.Fatal(err)
	}
	want := archive.Options{MaxDepth: 2, MaxSpool: 3 << 29, MaxDecoderMemory: 64e6, MaxExpansion: archive.DefaultMaxExpansion}
	if got := limits.options(); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	if got := limits.spool.String(); got != "1536MiB" {
		t.Errorf("1.5 GiB prints as %s", got)
	}
	for _, bad := range []string{"", "0", "-1", "MiB", "1.2.3", "5 parsecs", "NaN", "1e3", "99999999999TiB"} {
		if flags.Set("archive-spool", bad) == nil || flags.Set("archive-depth", bad) == nil {
			t.Errorf("%q was accepted", bad)
		}
	}
}
