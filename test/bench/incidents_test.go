//go:build bench

package bench

import (
	"slices"
	"testing"
	"time"

	"github.com/nodemend/nodemend/test/lab"
)

const readRounds = 51

// TestOpenIncidents has two clusters of 10,000 nodes, so that two nodemends can be asked in turn.
func TestOpenIncidents(t *testing.T) {
	calm, troubled := startSlurm(t, largeCluster), startSlurm(t, largeCluster)
	idle := startNodemend(t, calm)
	must(t, idle.post(payload(time.Now(), largeCluster, 1))) // explain needs something to tell
	idle.awaitAttention(1)
	many := startNodemend(t, troubled)
	ofMany := many.timeOpening(largeCluster)
	for _, command := range [][]string{{"status"}, {"explain", lab.Node(largeCluster)}} {
		var ofIdle, ofBusy []time.Duration
		for range readRounds {
			ofIdle, ofBusy = append(ofIdle, idle.timeCommand(command)), append(ofBusy, many.timeCommand(command))
		}
		within(footprint, "10,000 open incidents: `"+command[0]+"`", "with one", median(ofIdle), median(ofBusy), 3)
	}
	idle.Stop()
	peak := peakMemory(t, many.PID())

	few := startNodemend(t, calm)
	compareGrowth("10 times the incidents: opening them", few.timeOpening(smallCluster), ofMany)
	ofFew, ofMany := timeRestarts(few, many)
	compareGrowth("10 times the incidents: restart", ofFew, ofMany)
	fitsIn(t, footprint, "10,000 open incidents: peak memory", max(peak, slices.Max(ofMany.peaks)), 300*megabyte)
}

// timeOpening runs from the first webhook to the last change of any incident.
func (n server) timeOpening(incidents int) (c cost) {
	began := time.Now()
	n.openIncidents(incidents)
	c.add(0, n) // the memory, before the list below adds to it
	c.times[0] = lastChange(n.Incidents()).Sub(began)
	return c
}

func (n server) timeCommand(args []string) time.Duration {
	began := time.Now()
	n.Run(args...)
	return time.Since(began)
}
