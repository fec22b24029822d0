package lab

import (
	"testing"
	"time"
)

// Eventually asks until holds says yes, and fails the test if that takes longer than limit.
// What names the awaited fact, such as "the node is drained".
func Eventually(t testing.TB, limit time.Duration, what string, holds func() bool) {
	t.Helper()
	deadline := time.Now().Add(limit)
	for began := time.Now(); !holds(); began = time.Now() {
		if time.Now().After(deadline) {
			t.Fatalf("waited %s in vain until %s", limit, what)
		}
		// A look that starts programs must leave the CPU to what it waits for.
		time.Sleep(min(max(100*time.Millisecond, 4*time.Since(began)), 500*time.Millisecond))
	}
}
