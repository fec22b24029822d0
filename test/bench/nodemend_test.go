//go:build bench

package bench

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"testing"
	"time"

	"github.com/nodemend/nodemend/test/lab"
	"github.com/nodemend/nodemend/test/site"
)

const (
	restartRounds = 5
	readyLook     = 10 * time.Millisecond
)

// server is the built nodemend. It enforces with the limits lifted, and is otherwise as init leaves it.
// With no transport, an incident stops after its drain and asks for a person.
type server struct {
	*site.Nodemend
	receiver
	operator string
	t        *testing.T
}

func newNodemend(t *testing.T, slurm *lab.Lab) server { return enforcing(t, site.Init(t, slurm)) }

func enforcing(t *testing.T, n *site.Nodemend) server {
	n.Configure("mode: enforce")
	n.EditPolicy("limits.yaml", "{out_of_service: {max: 100%}, min_available: 0, drain: {max: 100000}}")
	return server{n, receiver{n.URL + "/webhooks/alertmanager", n.Token("webhook")}, n.Token("operator"), t}
}

func startNodemend(t *testing.T, slurm *lab.Lab) server {
	n := newNodemend(t, slurm)
	n.Serve()
	return n
}

// openIncidents raises a fault on each of the first nodes, and waits until nodemend can do no more about them.
func (n server) openIncidents(nodes int) {
	n.postAll(n.t, payloads(1, nodes, min(nodes, groupSize)))
	n.awaitAttention(nodes)
}

func (n server) awaitAttention(incidents int) {
	n.awaitMetric(`nodemend_incidents{state="attention"}`, incidents)
}

func (n server) awaitMetric(series string, value int) {
	site.Eventually(n.t, fmt.Sprintf("%s is %d", series, value), func() bool { return n.Metric(series) == float64(value) })
}

// cost is what a piece of work took, or several runs of it.
type cost struct {
	times []time.Duration
	peaks []size
}

func (c *cost) add(took time.Duration, n server) {
	c.times, c.peaks = append(c.times, took), append(c.peaks, peakMemory(n.t, n.PID()))
}

func compareGrowth(work string, small, large cost) {
	within(growth, work, "1,000", median(small.times), median(large.times), maxGrowth)
	within(growth, work+", peak memory", "1,000", median(small.peaks), median(large.peaks), maxGrowth)
}

// timeRestarts restarts the two in turn.
func timeRestarts(a, b server) (ofA, ofB cost) {
	for range restartRounds {
		ofA.add(a.timeRestart(), a)
		ofB.add(b.timeRestart(), b)
	}
	return ofA, ofB
}

// timeRestart ends when the store is loaded and Slurm has been read. Serve's own looks are too far apart to tell when.
func (n server) timeRestart() time.Duration {
	n.Stop()
	ctx, cancel := context.WithTimeout(n.t.Context(), site.Patience)
	defer cancel()
	ready := make(chan time.Time, 1)
	go func() {
		for !n.hasReadSlurm() && ctx.Err() == nil {
			time.Sleep(readyLook)
		}
		ready <- time.Now()
	}()
	began := time.Now()
	n.Serve()
	took := (<-ready).Sub(began)
	must(n.t, ctx.Err())
	return took
}

// hasReadSlurm is stricter than /-/ready, which stops waiting for the first poll after a while.
func (n server) hasReadSlurm() bool {
	req, err := http.NewRequest(http.MethodGet, n.URL+"/metrics", nil)
	if err != nil {
		return false
	}
	req.Header.Set("Authorization", "Bearer "+n.operator)
	resp, err := client.Do(req)
	if err != nil {
		return false
	}
	defer resp.Body.Close()
	page, err := io.ReadAll(resp.Body)
	return err == nil && bytes.Contains(page, []byte(`nodemend_link_up{link="slurm"} 1`))
}
