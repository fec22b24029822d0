//go:build bench

// Package bench holds the built programs to their targets of time and memory, each against a baseline
// from the same run, and ends with one table. A missed limit on the running memory fails it; a missed time does not,
// since times depend on what else the machine does.
package bench

import (
	"flag"
	"os"
	"slices"
	"testing"

	"github.com/nodemend/nodemend/test/site"
)

const (
	largeCluster = 10_000
	smallCluster = largeCluster / 10
	// groupSize is how many alerts share a webhook.
	groupSize = 100
)

var shrink = flag.Int("shrink", 1, "divides the size of the benchmarks of load, to try a change out; their rows then prove nothing")

func scaled(count int) int { return count / *shrink }

func TestMain(m *testing.M) {
	site.Main(m)
	printTable(os.Stdout)
}

func median[T ~int64](values []T) T { return slices.Sorted(slices.Values(values))[len(values)/2] }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
