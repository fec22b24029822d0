package slurm

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/nodemend/nodemend/internal/cluster"
)

// largeCluster is a slurmrestd with the nodes n1 to n1000. It answers in memory, so that it can take virtual time.
type largeCluster struct {
	singleReadTakes    time.Duration
	singleReads, lists atomic.Int32
}

func (c *largeCluster) RoundTrip(req *http.Request) (*http.Response, error) {
	kind, name, _ := strings.Cut(strings.TrimPrefix(req.URL.Path, newestAPI.path("")), "/")
	answer := httptest.NewRecorder()
	switch {
	case kind == "nodes":
		c.lists.Add(1)
		fmt.Fprintf(answer, `{"nodes": [%s]}`, nodeRecords(firstNodes(1000)...))
	case kind == "node" && name == "unknown":
		http.Error(answer, `{"errors": [{"description": "Failure to query node unknown"}]}`, http.StatusInternalServerError)
	case kind == "node":
		c.singleReads.Add(1)
		<-time.After(c.singleReadTakes)
		fmt.Fprintf(answer, `{"nodes": [%s]}`, nodeRecords(name))
	default:
		fmt.Fprint(answer, `{"reservations": [], "partitions": [
			{"name": "first", "nodes": {"configured": "n1"}}, {"name": "cloud", "nodes": {"configured": "n[1-500]"}}]}`)
	}
	return answer.Result(), nil
}

func (c *largeCluster) connect(t *testing.T) *REST {
	r := mustREST(t, RESTSettings{URL: "http://127.0.0.1:1"})
	r.client.Transport = c
	return r
}

func firstNodes(count int) []string {
	names, _ := cluster.Expand(fmt.Sprintf("n[1-%d]", count))
	return names
}

// nodeRecords gives each node the partition of the cluster's first, as slurmrestd does when it is asked for one.
func nodeRecords(names ...string) string {
	var records []string
	for _, name := range names {
		records = append(records, fmt.Sprintf(`{"name": %q, "state": ["IDLE"], "partitions": ["first"]}`, name))
	}
	return strings.Join(records, ",")
}

func TestALookListsEveryNodeOnlyWhereThatIsTheBetterWay(t *testing.T) {
	for name, c := range map[string]struct {
		names                  []string
		singleReadTakes        time.Duration
		mostSingleReads, lists int32
	}{
		"a tenth of the cluster": {names: firstNodes(100), mostSingleReads: 100},
		"a fifth of it":          {names: firstNodes(200), lists: 1},
		"an unknown name":        {names: append(firstNodes(100), "unknown"), mostSingleReads: 100, lists: 1},
		"slow answers":           {names: firstNodes(100), singleReadTakes: 3 * time.Second, mostSingleReads: 2 * singleReadsAtOnce, lists: 1},
		"one slow answer":        {names: firstNodes(1), singleReadTakes: 20 * time.Second, mostSingleReads: 1},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				restd := &largeCluster{singleReadTakes: c.singleReadTakes}
				r := restd.connect(t)
				if _, err := r.readAllNodes(t.Context()); err != nil {
					t.Fatal(err)
				}
				restd.lists.Store(0)
				nodes, err := r.Look(t.Context(), c.names)
				if err != nil {
					t.Fatal(err)
				}
				for _, name := range c.names {
					if _, found := nodes[name]; found == (name == "unknown") {
						t.Errorf("%s: found is %t", name, found)
					}
				}
				if singles, lists := restd.singleReads.Load(), restd.lists.Load(); singles > c.mostSingleReads || lists != c.lists {
					t.Errorf("got %d single reads and %d lists, want at most %d and %d", singles, lists, c.mostSingleReads, c.lists)
				}
			})
		})
	}
}

// A provider's share of the cluster can be some partitions.
func TestInspectGivesEachNodeItsOwnPartitionsThroughSlurmrestd(t *testing.T) {
	nodes, err := new(largeCluster).connect(t).Inspect(t.Context(), []string{"n1", "n2", "n501"})
	if err != nil || len(nodes) != 3 {
		t.Fatalf("got %+v, %v", nodes, err)
	}
	for name, want := range map[string][]string{"n1": {"first", "cloud"}, "n2": {"cloud"}, "n501": nil} {
		if got := nodes[name].Partitions; !slices.Equal(got, want) {
			t.Errorf("%s is in %q, want %q", name, got, want)
		}
	}
}
