//go:build bench

package bench

import (
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/nodemend/nodemend/test/lab"
)

const (
	stormRounds = 5
	senders     = 8
)

// timeStorm sends an alert for every node, each in a request of its own, and times the last drain.
func timeStorm(t *testing.T, slurm *lab.Lab, to receiver) time.Duration {
	bodies := make([][]byte, clusterSize)
	for i := range bodies {
		bodies[i] = payload(lab.Node(i + 1))
	}
	log := followDrains(t, slurm)
	var group errgroup.Group
	group.SetLimit(senders)

	began := time.Now()
	for _, body := range bodies {
		group.Go(func() error { return to.post(body) })
	}
	if err := group.Wait(); err != nil {
		t.Fatal(err)
	}
	took := log.await(clusterSize).Sub(began)
	resume(t, slurm, clusterSize)
	return took
}
