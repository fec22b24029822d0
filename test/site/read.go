//go:build bench || e2e

package site

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/nodemend/nodemend/bus"
)

// Account is what "explain --json" prints.
type Account struct {
	bus.Incident
	Timeline []bus.Entry `json:"timeline"`
}

// Account returns a node's latest incident, or the one with this id, with its timeline.
func (n *Nodemend) Account(node string) (account Account) {
	n.t.Helper()
	must(n.t, json.Unmarshal([]byte(n.Run("explain", node, "--json")), &account))
	return account
}

// Incidents returns the incidents, open and closed, oldest first.
func (n *Nodemend) Incidents() []bus.Incident {
	n.t.Helper()
	return n.incidents("")
}

// incidents asks over HTTP, since a process for each look would slow the other tests.
func (n *Nodemend) incidents(node string) []bus.Incident {
	n.t.Helper()
	var page struct{ Incidents []bus.Incident }
	must(n.t, json.Unmarshal(n.Get("/api/v1/incidents?state=all&limit=10000&node="+node), &page))
	return page.Incidents
}

// Await waits until a node's latest incident is in a state, with each phrase in its reason.
func (n *Nodemend) Await(node string, state bus.State, phrases ...string) (latest bus.Incident) {
	n.t.Helper()
	Eventually(n.t, fmt.Sprintf("the incident of %s is %s %q", node, state, phrases), func() bool {
		if incidents := n.incidents(node); len(incidents) > 0 {
			latest = incidents[len(incidents)-1]
		}
		lacks := func(phrase string) bool { return !strings.Contains(latest.Reason, phrase) }
		return latest.State == state && !slices.ContainsFunc(phrases, lacks)
	})
	return latest
}

// AwaitRack waits until the latest incident about a whole rack is in a state.
func (n *Nodemend) AwaitRack(state bus.State) (latest bus.Incident) {
	n.t.Helper()
	Eventually(n.t, fmt.Sprintf("the rack's incident is %s", state), func() bool {
		if incidents := n.RackIncidents(); len(incidents) > 0 {
			latest = incidents[len(incidents)-1]
		}
		return latest.State == state
	})
	return latest
}

// RackIncidents returns the incidents about whole racks, oldest first.
func (n *Nodemend) RackIncidents() []bus.Incident {
	n.t.Helper()
	return slices.DeleteFunc(n.Incidents(), func(i bus.Incident) bool { return i.Scope != bus.ScopeRack })
}

// Metric sums the series that start with prefix, such as nodemend_events_total{fate="repeat"}.
func (n *Nodemend) Metric(prefix string) (sum float64) {
	n.t.Helper()
	for line := range strings.SplitSeq(string(n.Get("/metrics")), "\n") {
		if strings.HasPrefix(line, prefix) {
			value, err := strconv.ParseFloat(line[strings.LastIndexByte(line, ' ')+1:], 64)
			must(n.t, err)
			sum += value
		}
	}
	return sum
}

// AwaitRepeats waits until nodemend has dealt with Alertmanager's next repeats of what is firing.
// They span several polls, so a test calls it before it asserts that something has not happened.
func (n *Nodemend) AwaitRepeats() {
	n.t.Helper()
	for range 3 {
		before := n.Metric("nodemend_events_total")
		Eventually(n.t, "Alertmanager repeats an alert", func() bool { return n.Metric("nodemend_events_total") > before })
	}
}

// Post sends a body with the token of this name, and returns the answer whatever its status.
func (n *Nodemend) Post(path, token, body string) (status int, answer string) {
	n.t.Helper()
	status, data, err := request(http.MethodPost, n.URL+path, n.Token(token), strings.NewReader(body))
	must(n.t, err)
	return status, string(data)
}

// Get reads a route with the operator's token. It must answer 200.
func (n *Nodemend) Get(path string) []byte {
	n.t.Helper()
	status, answer, err := request(http.MethodGet, n.URL+path, n.Token("operator"), nil)
	if err != nil || status != http.StatusOK {
		n.t.Fatalf("GET %s: %d %s %v", path, status, answer, err)
	}
	return answer
}
