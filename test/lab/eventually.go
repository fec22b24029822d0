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
	tick := time.NewTicker(100 * time.Millisecond)
	defer tick.Stop()
	for !holds() {
		if time.Now().After(deadline) {
			t.Fatalf("waited %s in vain until %s", limit, what)
		}
		<-tick.C
	}
}
