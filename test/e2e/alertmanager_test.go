//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/test/fakenode"
	"github.com/nodemend/nodemend/test/lab"
	"github.com/nodemend/nodemend/test/site"
)

func useAlertmanager(s *site.Site) {
	s.Configure(fmt.Sprintf("alertmanager: {url: %q}", s.Alertmanager.URL))
}

func TestASilenceHoldsAcrossARestartAndAnOutageAndIsReplayed(t *testing.T) {
	t.Parallel()
	s := site.New(t, site.Options{Transport: site.FakeSSH})
	useAlertmanager(s)
	// It is made while nodemend is down, and does not match the alert, which therefore still comes.
	id := s.Alertmanager.Silence("the day shift", "swapping a cable", "instance="+node+":9100")
	s.Serve()
	breakPort(s, fakenode.PortDownUntilSetUp)
	s.Await(node, bus.Waiting, "the day shift", "swapping a cable")
	s.Run("history", "export") // which writes out the journal's last second, that a crash would lose

	s.Kill()
	s.Configure(fmt.Sprintf("alertmanager: {url: http://%s}", site.FreeAddress(t)))
	s.Serve()
	s.AwaitRepeats()
	wantText(t, s.Run("status"), "Hands off "+node, "by the day shift until", "swapping a cable", id, "alertmanager-read is away")
	wantNeverDrained(t, s)

	useAlertmanager(s)
	s.Restart()
	s.Alertmanager.Expire(id)
	awaitMended(t, s)
	wantText(t, s.Run("explain", node), "silenced in Alertmanager by the day shift", "holds it no longer")
	wantList(t, "the replay's decisions", inOrder(replay(t, s, s.Path("policies")).Decisions), inOrder(liveDecisions(s)))
}

// The group has room for one alert, and is not repeated.
const cuttingAlertmanager = `global: {resolve_timeout: 1h}
route:
  receiver: gpus
  group_wait: 100ms
  group_interval: 250ms
  routes: [{matchers: [cluster=west], receiver: nodemend}]
inhibit_rules: [{source_matchers: [alertname=PowerWork], target_matchers: [alertname=IBPortDown], equal: [node]}]
receivers:
- name: nodemend
- name: gpus
  webhook_configs:
  - url: %s/webhooks/alertmanager
    max_alerts: 1
    http_config: {authorization: {credentials_file: %q}}
`

func TestMissedAlertsAreCaughtUpOnOnce(t *testing.T) {
	t.Parallel()
	s := site.New(t, site.Options{Lab: lab.Options{Total: 8}, Transport: site.FakeSSH})
	s.Alertmanager = site.StartAlertmanagerWith(t, fmt.Sprintf(cuttingAlertmanager, s.URL, s.Path("webhook.token")))
	useAlertmanager(s)
	s.WriteFile("policies/gate/site.rego", `package nodemend.gate
decision := {"verdict": "approval", "reason": "ask first"} if input.action != "drain"`)
	s.EditPolicy("limits.yaml", "min_available: 0")
	s.Serve()
	portDown := func(n int, labels ...string) site.Alert {
		return site.NewAlert("IBPortDown", lab.Node(n), append(labels, "device", "mlx5_ib1")...)
	}
	s.Alertmanager.Silence("the day shift", "known", "node="+lab.Node(3))
	// The first in Alertmanager's order takes the one place in every webhook.
	s.Alertmanager.Fire(site.NewAlert("Aside", node, "job", "a", "instance", "a"), site.NewAlert("PowerWork", lab.Node(4), "cluster", "west"))
	setPort(s, fakenode.PortDownForGood)
	cut := portDown(1)
	s.Alertmanager.Fire(cut, portDown(3), portDown(4), portDown(5, "cluster", "west"))
	s.Await(node, bus.Approval)
	want(t, "the webhook was cut", s.Metric(`nodemend_events_total{fate="truncated"}`) > 0, true)

	s.Slurm.Run("scontrol", "update", "NodeName="+node, "State=RESUME")
	s.Await(node, bus.Closed)
	// A webhook gives the start to the nanosecond, where the list gave it to the millisecond.
	body, _ := json.Marshal(map[string]any{"alerts": []map[string]any{{"status": "firing", "labels": cut.Labels, "startsAt": cut.StartsAt}}})
	status, _ := s.Post("/webhooks/alertmanager", "webhook", string(body))
	want(t, "the webhook's status", status, http.StatusOK)

	s.Kill()
	s.Nodes.Change(peer, func(n *fakenode.Node) { n.Ports[1] = fakenode.PortDownForGood })
	s.Alertmanager.Fire(portDown(2))
	s.Serve()
	s.Await(peer, bus.Approval)
	want(t, "incidents", len(s.Incidents()), 2)
	want(t, "drains", drains(s), 2)
	want(t, "the resumed node's state", s.Slurm.State(node), "IDLE")
}

// pages keeps what a person was sent.
type pages struct {
	mu   sync.Mutex
	sent []string
}

func (p *pages) ServeHTTP(_ http.ResponseWriter, r *http.Request) {
	var body struct{ Alerts []site.Alert }
	_ = json.NewDecoder(r.Body).Decode(&body)
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, alert := range body.Alerts {
		p.sent = append(p.sent, strings.TrimSpace(alert.Labels["alertname"]+" "+alert.Labels["instance"]))
	}
}

func (p *pages) list() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Compact(slices.Sorted(slices.Values(p.sent)))
}

// The first route is that of deploy/alertmanager/alertmanager.yml. What it leaves, such as the severity info, pages by default.
const pagingAlertmanager = `global: {resolve_timeout: 1h}
route:
  receiver: on-call
  group_by: [alertname]
  group_wait: 500ms
  group_interval: 250ms
  routes:
  - {matchers: ['source="nodemend"', 'severity!="info"'], receiver: on-call}
  - {matchers: ['nodemend="fault"', 'cluster!="west"'], receiver: nodemend}
receivers:
- {name: on-call, webhook_configs: [{url: %q, send_resolved: false}]}
- name: nodemend
  webhook_configs: [{url: %s/webhooks/alertmanager, http_config: {authorization: {credentials_file: %q}}}]
inhibit_rules:%s`

func TestNodemendsOwnRebootPagesNobody(t *testing.T) {
	t.Parallel()
	s := site.New(t, site.Options{Transport: site.FakeSSH, NoCloud: true})
	shipped, err := os.ReadFile("../../deploy/alertmanager/alertmanager.yml")
	if err != nil {
		t.Fatal(err)
	}
	_, rules, _ := strings.Cut(string(shipped), "\ninhibit_rules:")
	rules, _, _ = strings.Cut(rules, "\nreceivers:")
	person := &pages{}
	pager := httptest.NewServer(person)
	t.Cleanup(pager.Close)
	s.Alertmanager = site.StartAlertmanagerWith(t, fmt.Sprintf(pagingAlertmanager, pager.URL, s.URL, s.Path("webhook.token"), rules))
	useAlertmanager(s)
	s.EditPolicy("playbooks/ib-port-down.yaml", "remedies: [[reboot]]")
	s.Slurm.BlockBoot(node)
	s.Serve()
	setPort(s, fakenode.PortDownForGood)
	s.Alertmanager.Fire(site.NewAlert("IBPortDown", node, "device", "mlx5_ib1", "nodemend", "fault", "cluster", "east"))
	site.Eventually(t, "the reboot is announced for its cluster", func() bool {
		return slices.ContainsFunc(s.Alertmanager.Firing("NodemendRebooting"), func(a site.Alert) bool { return a.Labels["cluster"] == "east" })
	})

	down := func(instance string) site.Alert { return site.NewAlert("NodeDown", "", "instance", instance) }
	s.Alertmanager.Fire(down(node+":9100"), down(peer+":9100"), site.NewAlert("SlurmdDown", node, "cluster", "east"), site.NewAlert("OfNoNode", ""),
		site.NewAlert("OfAnotherCluster", node, "cluster", "west"),
		site.NewAlert("IBPortDown", node, "device", "mlx5_ib2", "nodemend", "fault"))
	site.Eventually(t, "the others page", func() bool { return len(person.list()) >= 3 })
	site.Eventually(t, "a fault of the node reaches nodemend", func() bool { return s.Metric(`nodemend_events_total{fate="fault"}`) == 2 })
	site.Eventually(t, "the node has gone down", func() bool { return s.Slurm.Reboots(node) == 1 })
	wantList(t, "pages during the reboot", person.list(), []string{"NodeDown " + peer + ":9100", "OfAnotherCluster", "OfNoNode"})

	s.Slurm.FinishBoot(node)
	s.Await(node, bus.Attention)
	site.Eventually(t, "what is left pages", func() bool { return len(person.list()) >= 6 })
	wantList(t, "pages", person.list(), []string{"NodeDown " + node + ":9100", "NodeDown " + peer + ":9100", "NodemendAttention", "OfAnotherCluster", "OfNoNode", "SlurmdDown"})
}

func TestAnAlertThatEndsUnderASilenceDrainsNothing(t *testing.T) {
	t.Parallel()
	s := site.New(t, site.Options{Transport: site.FakeSSH})
	s.Alertmanager = site.StartAlertmanagerWith(t, fmt.Sprintf(cuttingAlertmanager, s.URL, s.Path("webhook.token")))
	s.Configure(fmt.Sprintf("alertmanager: {url: %q, receiver: gpus}", s.Alertmanager.URL))
	s.Serve()
	s.Run("pause", "--reason", "so that the silence comes before the drain")
	alert := site.NewAlert("IBPortDown", node, "device", "mlx5_ib1")
	s.Alertmanager.Fire(alert)
	s.Await(node, bus.Waiting, "paused")
	s.Alertmanager.Silence("the day shift", "swapping a cable", "node="+node)
	// That this one is caught up on shows that the list has been read since the silence.
	s.Kill()
	s.Alertmanager.Fire(site.NewAlert("IBPortDown", peer, "device", "mlx5_ib1"))
	s.Serve()
	s.Await(peer, bus.Waiting, "paused")
	s.Run("cancel", peer)
	s.Run("unpause")
	s.Await(node, bus.Waiting, "silenced")
	s.Alertmanager.Resolve(alert)
	s.Await(node, bus.Closed, "the alert resolved")
	wantNeverDrained(t, s)
}
