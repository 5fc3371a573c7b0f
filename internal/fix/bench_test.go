package fix_test

import (
	"flag"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/bulksniff/bulksniff/internal/fix"
	"github.com/bulksniff/bulksniff/internal/fix/fixtest"
)

var latency = flag.Duration("fix.latency", 20*time.Millisecond, "how long the stand-in takes over each request in BenchmarkApply")

// BenchmarkApply reports what share is reached of workers / (an object's round trips x the latency), with the
// journal on disk and the stand-in on the same cores.
func BenchmarkApply(b *testing.B) {
	for _, workers := range []int{8, 32, 64} {
		b.Run(fmt.Sprint("workers=", workers), func(b *testing.B) {
			r := newRig(b)
			r.opts.Workers = workers
			r.addImages(b.N)
			var requests atomic.Int64
			r.Hook(func(*fixtest.Call) {
				requests.Add(1)
				time.Sleep(*latency)
			})
			b.ResetTimer()
			r.apply().want(outcomes{fix.Changed: int64(b.N)}, "")
			ideal := time.Duration(requests.Load()) * *latency / time.Duration(workers)
			b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "objects/s")
			b.ReportMetric(float64(requests.Load())/float64(b.N), "requests/object")
			b.ReportMetric(100*ideal.Seconds()/b.Elapsed().Seconds(), "%-of-ideal")
		})
	}
}
