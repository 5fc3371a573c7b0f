package awsconf

import (
	"math/rand/v2"
	"time"
)

// Backoff returns how long to wait after the given number of failed attempts. Most faults pass at once, so the
// first waits are short.
func Backoff(failures int) time.Duration {
	limit := min(25*time.Millisecond<<min(failures, 10), 5*time.Second)
	return limit/2 + rand.N(limit/2)
}
