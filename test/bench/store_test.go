//go:build bench

package bench

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/nodemend/nodemend/internal/store"
	"github.com/nodemend/nodemend/test/lab"
	"github.com/nodemend/nodemend/test/site"
)

// stored is the size of the files in the server's data_dir.
func (n server) stored() (sum size) {
	must(n.t, filepath.WalkDir(n.Path("data"), func(_ string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if info, err := entry.Info(); err == nil && !entry.IsDir() { // NATS may have just removed it
			sum += size(info.Size())
		}
		return nil
	}))
	return sum
}

func TestRepeatsStored(t *testing.T) {
	const alerts, repeats = 1000, 200
	n, body := startNodemend(t, startSlurm(t, alerts)), payload(time.Now(), 1, alerts)
	must(t, n.post(body))
	n.awaitAttention(alerts)
	before := n.stored()
	for range repeats {
		must(t, n.post(body))
	}
	n.awaitMetric(`nodemend_events_total{fate="repeat"}`, alerts*repeats)
	n.Stop()
	fitsIn(t, footprint, "200 repeats of a webhook of 1,000 alerts: stored", max(0, n.stored()-before), 2*megabyte)
}

// TestFlapsStored has one alert end and start again, each in a webhook of its own, while its incident waits for a person.
func TestFlapsStored(t *testing.T) {
	const flaps, mostLines = 4000, 100
	n := startNodemend(t, startSlurm(t, 8))
	n.openIncidents(1)
	before := n.stored()
	for range flaps {
		start := time.Now()
		firing := payload(start, 1, 1)
		must(t, n.post(firing))
		ended := strings.NewReplacer("firing", "resolved", "0001-01-01T00:00:00Z", time.Now().Format(time.RFC3339Nano))
		must(t, n.post([]byte(ended.Replace(string(firing)))))
	}
	site.Eventually(t, "all are read", func() bool { return n.Metric("nodemend_events_total") > 2*flaps })
	lines := strings.Count(n.Run("explain", lab.Node(1), "--full"), "\n")
	n.Stop()
	const work = "One alert flaps 4,000 times: "
	each := (n.stored() - before) / flaps
	table = append(table,
		row{footprint, work + "stored for each", "", kilobytes(each), "", "under 2 KB", each < 2000},
		row{footprint, work + "lines of `explain --full`", "", fmt.Sprint(lines), "", fmt.Sprint("at most ", mostLines), lines <= mostLines})
}

// withManyClosed copies one real closed incident of the stopped server's, until its store has so many.
func (n server) withManyClosed(count, nodes int) {
	s, err := store.Open(n.t.Context(), store.Options{DataDir: n.Path("data")})
	must(n.t, err)
	defer s.Close()
	var model store.Record
	checkpoint, err := s.Claim(n.t.Context(), func(r store.Record) error {
		if !r.Machine {
			model = r
		}
		return nil
	})
	must(n.t, err)
	var batch []store.Record
	for serial := 2; serial <= count; serial++ {
		if batch = append(batch, copyOf(model, serial, 1+serial%nodes)); len(batch) == store.BatchIncidents || serial == count {
			must(n.t, s.Commit(n.t.Context(), batch, checkpoint))
			batch = nil
		}
	}
}

func copyOf(model store.Record, serial, node int) store.Record {
	id := strings.TrimSuffix(model.ID, "1") + strconv.Itoa(serial)
	rename := strings.NewReplacer(model.ID, id, `"`+lab.Node(1)+`"`, `"`+lab.Node(node)+`"`, `"serial":1,`, `"serial":`+strconv.Itoa(serial)+",")
	return store.Record{ID: id, Data: []byte(rename.Replace(string(model.Data))), Private: []byte(rename.Replace(string(model.Private)))}
}

func TestManyClosed(t *testing.T) {
	slurm := startSlurm(t, largeCluster)
	empty, full := newNodemend(t, slurm), newNodemend(t, slurm)
	full.repairByFix()
	full.Serve()
	full.mend(1)
	full.Stop()
	full.withManyClosed(scaled(100_000), largeCluster)
	empty.Serve()
	full.Serve()
	ofEmpty, ofFull := timeRestarts(empty, full)
	const work = "A restart with 100,000 closed incidents"
	within(growth, work, "with none", median(ofEmpty.times), median(ofFull.times), 5)
	under(growth, work+": peak memory", median(ofFull.peaks), 200*megabyte)
	timeReads(empty, full)
}

// timeReads asks the two in turn for what people read most, by the command line and as the page does.
func timeReads(empty, full server) {
	const rounds = 5
	for _, read := range []string{
		"status", "incidents --state all --node ccw-gpu-[1-100]", "report",
		"/api/v1/page/status", "/api/v1/page/fleet", "/api/v1/page/incidents?state=all", "/api/v1/page/nodes/" + lab.Node(2), "/api/v1/page/report", "/metrics",
	} {
		var ofEmpty, ofFull []time.Duration
		for range rounds {
			ofEmpty, ofFull = append(ofEmpty, empty.timeRead(read)), append(ofFull, full.timeRead(read))
		}
		table = append(table, row{
			reading, "With 100,000 closed incidents: `" + read + "`", show(median(ofEmpty)) + ": with none", show(median(ofFull)),
			fmt.Sprintf("%.2f", ratio(median(ofFull), median(ofEmpty))), "under 1 s", median(ofFull) < time.Second,
		})
	}
}

func (n server) timeRead(commandOrPath string) time.Duration {
	if !strings.HasPrefix(commandOrPath, "/") {
		return n.timeCommand(strings.Fields(commandOrPath))
	}
	began := time.Now()
	n.Get(commandOrPath)
	return time.Since(began)
}
