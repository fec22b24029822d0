//go:build e2e

package e2e

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/test/fakenode"
	"github.com/nodemend/nodemend/test/lab"
	"github.com/nodemend/nodemend/test/site"
)

func firstBlockOf(stream string) string {
	return "data/jetstream/NODEMEND/streams/" + stream + "/msgs/1.blk"
}

// postAlert sends an alert once, as Alertmanager would, and always with the same start.
func postAlert(t *testing.T, n *site.Nodemend, labels string) {
	t.Helper()
	status, _ := n.Post("/webhooks/alertmanager", "webhook",
		`{"version": "4", "alerts": [{"status": "firing", "startsAt": "2025-01-01T00:00:00Z", "labels": {`+labels+`}}]}`)
	want(t, "the webhook's answer", status, http.StatusOK)
}

func postXid79(t *testing.T, n *site.Nodemend, name, note string) {
	t.Helper()
	postAlert(t, n, fmt.Sprintf(`"alertname": "GPUXidError", "xid": "79", "node": %q, "note": "%s"`, name, note))
}

func TestAStoreThatHasLostStateStartsPausedAndReplaysNothing(t *testing.T) {
	t.Parallel()
	s := site.New(t, site.Options{Transport: site.FakeSSH})
	useAlertmanager(s)
	s.Serve()
	s.Run("pause", "--reason", "cabling")
	postXid79(t, s.Nodemend, node, "")
	s.Await(node, bus.Waiting, "paused")
	s.Run("cancel", node)
	s.Await(node, bus.Closed)
	s.Run("backup", s.Path("nightly.backup"))
	s.Kill()

	// One bit of the pause is flipped, and all from the incident on is cut off.
	block, _, _ := strings.Cut(s.ReadFile(firstBlockOf("STATE")), "nodemend.state.record.")
	s.WriteFile(firstBlockOf("STATE"), strings.Replace(block, "cabling", "babling", 1))
	wantRefusal(t, s, "so that file is not replaced", "backup", s.Path("nightly.backup"))
	s.Serve()
	wantText(t, s.Run("status"), "THE STORE HAS LOST SOMETHING", "STATE", "PAUSED")
	wantText(t, s.Log(), "the store has lost something")
	site.Eventually(t, "on-call is paged", func() bool { return len(s.Alertmanager.Firing("NodemendStoreDamaged")) == 1 })

	s.Run("unpause")
	site.Eventually(t, "the page ends", func() bool { return len(s.Alertmanager.Firing("NodemendStoreDamaged")) == 0 })
	breakPort(s, fakenode.PortDownUntilSetUp)
	awaitMended(t, s)
	want(t, "incidents", len(s.Incidents()), 1)
	want(t, "its faults", len(s.Account(node).Faults), 1)
}

func TestAStoreThatHasLostTheEndOfItsEventsStartsAndSaysSo(t *testing.T) {
	t.Parallel()
	n := site.Init(t, lab.Start(t, lab.Options{Live: 2}))
	n.Serve()
	postXid79(t, n, node, "")
	site.Eventually(t, "the alert is read", func() bool { return len(n.Incidents()) == 1 })
	n.Kill()
	block := n.ReadFile(firstBlockOf("EVENTS"))
	n.WriteFile(firstBlockOf("EVENTS"), block[:len(block)-20])

	wantText(t, n.Run("backup", n.Path("damaged.backup")), "warning: the store had lost something")
	for _, prepare := range []func(){func() {}, func() {
		n.Configure("data_dir: restored")
		wantText(t, n.Run("restore", n.Path("damaged.backup")), "warning: the store had lost something")
	}} {
		prepare()
		n.Serve()
		wantText(t, n.Run("status"), "THE STORE HAS LOST SOMETHING", "EVENTS")
		postXid79(t, n, peer, "")
		site.Eventually(t, "a new alert is read", func() bool { return len(n.Incidents()) == 2 })
		n.Stop()
	}
}

func TestWhatCameWithNoTokenTakesNoEffectInEnforce(t *testing.T) {
	t.Parallel()
	s := site.New(t, site.Options{Transport: site.FakeSSH})
	s.Configure(`{mode: observe, auth: {webhook_token_file: "", operator_token_file: ""}}`)
	s.Serve()
	setPort(s, fakenode.PortDownUntilReboot)
	post := func() { postAlert(t, s.Nodemend, fmt.Sprintf(`"alertname": "IBPortDown", "node": %q`, node)) }
	post()
	s.Await(node, bus.Working, "only observed")
	s.Run("pause", "--reason", "anyone's")
	s.Stop()

	s.Configure("{mode: enforce, auth: {webhook_token_file: webhook.token, operator_token_file: operator.token}}")
	s.Serve()
	want(t, "paused", strings.Contains(s.Run("status"), "PAUSED"), false)
	s.Await(node, bus.Closed, "no token")
	wantNeverDrained(t, s)
	post()
	site.Eventually(t, "the same alert with its token drains the node", func() bool { return drains(s) > 0 })
}

func TestNoLabelDrivesATerminalAndNoStrangerGetsTheToken(t *testing.T) {
	t.Parallel()
	n := site.Init(t, lab.Start(t, lab.Options{Live: 2}))
	n.Configure("log_level: debug")
	n.Serve()
	postXid79(t, n, node, `a\u009b2J\u202eb`)
	site.Eventually(t, "the alert is read", func() bool { return len(n.Incidents()) == 1 })
	n.Run("pause", "--reason", "a\u009b2J\u202eb")
	for what, text := range map[string]string{
		"explain --json": n.Run("explain", node, "--json"), "incidents --json": n.Run("incidents", "--json"), "explain": n.Run("explain", node),
		"the export": n.Run("history", "export"), "the API": string(n.Get("/api/v1/incidents")), "the log": n.Log(),
	} {
		if strings.ContainsAny(text, "\u009b\u202e") {
			t.Errorf("%s has a raw control", what)
		}
	}
	want(t, "the label", n.Account(node).Faults[0].Labels["note"], "a\u009b2J\u202eb")
	n.Stop()

	listener, err := net.Listen("tcp", strings.TrimPrefix(n.URL, "http://"))
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	token := n.Token("operator")
	var requests, leaks atomic.Int64
	go func() {
		_ = http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			requests.Add(1)
			if seen, _ := httputil.DumpRequest(r, true); strings.Contains(string(seen), token) {
				leaks.Add(1)
			}
			_, _ = io.WriteString(w, "{}")
		}))
	}()
	for _, command := range []string{"status", "unpause", "doctor"} {
		out, _ := n.Try(command) // the output says how it failed
		wantText(t, out, "has not shown that it is nodemend")
	}
	want(t, "the stranger was asked", requests.Load() > 0, true)
	want(t, "requests with the token", leaks.Load(), 0)
}
