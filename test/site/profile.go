//go:build bench || e2e

package site

import (
	"fmt"
	"strings"
	"testing"

	"github.com/nodemend/nodemend/test/fakeazure"
	"github.com/nodemend/nodemend/test/fakenode"
	"github.com/nodemend/nodemend/test/lab"
)

// NewFromProfile is New with the files of "init --profile". It changes only addresses, waits and the
// mode. Alertmanager runs with the snippet that init wrote, and ssh goes to a real sshd.
func NewFromProfile(t testing.TB, profile string, o lab.Options, hardware func(name string) fakenode.Node) *Site {
	t.Helper()
	s := &Site{Slurm: lab.Start(t, o), Azure: fakeazure.Start(t)}
	nodes := make([]fakenode.Node, o.Live)
	for i := range nodes {
		nodes[i] = hardware(lab.Node(i + 1))
		if nodes[i].ResourceID != "" {
			s.addVM(&nodes[i])
		}
	}
	s.startNodes(t, nodes)

	s.Nodemend = Init(t, s.Slurm, "--profile", profile)
	s.Env = append(s.Env, s.Azure.Env()...)
	if strings.Contains(s.ReadFile(configFile), "\nazure:") {
		s.Configure(fmt.Sprintf("azure: {endpoint: %q, authority_host: %[1]q, ca_file: %q, poll: 300ms}", s.Azure.URL, s.Azure.CAFile))
	}
	s.WriteFile("slack.url", StartExporter(t, "ok").URL)
	addresses := strings.NewReplacer("http://127.0.0.1:9780", s.URL, "/etc/alertmanager/slack.url", s.Path("slack.url"))
	s.Alertmanager = StartAlertmanagerWith(t, addresses.Replace(s.ReadFile("alertmanager-snippet.yml")))
	s.Configure(fmt.Sprintf("{mode: enforce, slurm: {poll: 1s}, alertmanager: {url: %q}, nodes: {ssh: {command: %s}}}", s.Alertmanager.URL, List(s.Nodes.StartSSHD()...)))
	s.EditPolicy("checks.yaml", "{boot_settle: 1s, healthagent_settle: 1s}")
	return s
}
