package verdict_test

import (
	"slices"
	"testing"

	"github.com/bulksniff/bulksniff/internal/browsertest"
	"github.com/bulksniff/bulksniff/sniff/verdict"
)

func TestVerdictsAgreeWithMeasuredBrowsers(t *testing.T) {
	for _, c := range browsertest.Cases(t) {
		for _, deep := range []bool{false, true} {
			v := c.Judge(t, deep)
			for _, engine := range []verdict.Engine{verdict.Chromium, verdict.Firefox, verdict.WebKitGTK} {
				if !c.Allows(string(engine), slices.Contains(v.RunsIn, engine)) {
					t.Errorf("%v, deep %v: runs in %v, but %s should be %q", &c, deep, v.RunsIn, engine, c.Want[string(engine)])
				}
			}
			if c.RanAnywhere() && (!v.Dangerous || v.Severity < verdict.Low) {
				t.Errorf("%v, deep %v: it ran, but dangerous is %v and the severity %v", &c, deep, v.Dangerous, v.Severity)
			}
		}
	}
}
