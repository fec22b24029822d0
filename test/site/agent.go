//go:build bench || e2e

package site

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/nodemend/nodemend/test/lab"
)

// With host_command, all that an agent runs goes to its fake node. It looks at the links and the GPUs
// only at its start, since each look is a process, and a test's faults then have one source.
const agentConfig = `node: %s
state_dir: state
kernel_log: kmsg
azure: true
boot_settle: 0s
host_command: %s
intervals: {kernel_log: 200ms, links: 1h, gpus: 1h, heartbeat: 20s}
`

// Agent is the folder of one node's nodemend-agent.
type Agent struct {
	// Process is nil unless the site's transport is Agents.
	*Process
	site    *Site
	node    string
	dir     string
	records int
}

// Agent returns a node's agent, and installs it if the node has none.
func (s *Site) Agent(node string) *Agent {
	s.t.Helper()
	if s.agents[node] == nil {
		a := &Agent{site: s, node: node, dir: s.t.TempDir()}
		a.append("kmsg", "")
		a.Configure(fmt.Sprintf(agentConfig, node, List(s.Nodes.SSH()...)))
		s.agents[node] = a
	}
	return s.agents[node]
}

// Configure adds a key to agent.yaml.
func (a *Agent) Configure(line string) {
	a.site.t.Helper()
	a.append("agent.yaml", line+"\n")
}

// Command prepares nodemend-agent with the node's configuration, and the way to Slurm.
func (a *Agent) Command(args ...string) *exec.Cmd {
	a.site.t.Helper()
	cmd := exec.Command(Binary(a.site.t, "nodemend-agent"), append(args, "--config", filepath.Join(a.dir, "agent.yaml"))...)
	cmd.Env, cmd.Dir = append(os.Environ(), a.site.Slurm.Env()...), a.dir
	return cmd
}

// LogKernel adds a record to the log that the agent follows.
func (a *Agent) LogKernel(message string) {
	a.site.t.Helper()
	a.records++
	// A time beyond any uptime counts as now.
	a.append("kmsg", fmt.Sprintf("4,%d,9000000000000000,-;%s\n", a.records, message))
}

func (a *Agent) append(name, content string) {
	t := a.site.t
	t.Helper()
	file, err := os.OpenFile(filepath.Join(a.dir, name), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	must(t, err)
	defer file.Close()
	_, err = file.WriteString(content)
	must(t, err)
}

func (s *Site) configureAgents() {
	s.t.Helper()
	address := FreeAddress(s.t)
	s.natsURL = "nats://" + address
	s.WriteFile("agent.secret", "a secret that is long enough for agents\n")
	s.Configure(fmt.Sprintf("{nats: {listen: %q, agent_secret_file: agent.secret}, nodes: {transport: agent}}", address))
}

// startAgents starts those that have never run, and waits for a heartbeat of each that is running.
func (s *Site) startAgents() {
	s.t.Helper()
	running := 0.0
	for i := range s.options.Lab.Live {
		a := s.Agent(lab.Node(i + 1))
		if a.Process == nil {
			a.append("credential", s.Run("agent-credential", a.node))
			a.Configure(fmt.Sprintf("nats: {url: %q, credential_file: credential}", s.natsURL))
			a.Process = spawn(s.t, a.Command("run"))
		}
		if a.Running() {
			running++
		}
	}
	Eventually(s.t, "the agents are heard", func() bool { return s.Metric("nodemend_agents") == running })
}
