package config

import (
	"time"

	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/lib/yamlfile"
	"github.com/nodemend/nodemend/internal/probe"
)

// The transports.
const (
	TransportNone  = "none"
	TransportSSH   = "ssh"
	TransportAgent = "agent"
)

type nodesText struct {
	Transport word              `yaml:"transport"`
	Labels    []string          `yaml:"labels"`
	Survey    duration          `yaml:"survey"`
	LoadTests word              `yaml:"load_tests"`
	Tools     probe.ToolsConfig `yaml:"tools"`
	SSH       struct {
		Command yamlfile.At[[]string] `yaml:"command"`
	} `yaml:"ssh"`
}

func (r *reader) nodes(c *Config, t nodesText) {
	c.Transport = r.choice("nodes.transport", t.Transport, TransportNone, TransportSSH, TransportAgent)
	c.LoadTestsAsJobs = r.choice("nodes.load_tests", t.LoadTests, "transport", "slurm") == "slurm"
	if c.LoadTestsAsJobs && c.Slurm.REST != nil {
		r.fail(t.LoadTests.Line, "nodes.load_tests: slurm starts its jobs with srun, so it needs slurm.backend: cli")
	}
	c.Tools = t.Tools.Paths()
	if c.Transport == TransportAgent && !c.LoadTestsAsJobs && len(c.Tools) > 0 {
		r.fail(t.Transport.Line, "an agent takes no program's path from nodemend: move nodes.tools to tools in each agent's configuration")
	}
	c.SSHCommand = r.argv("nodes.ssh.command", t.SSH.Command.Line, t.SSH.Command.Or([]string{"ssh"}))
	if c.Transport == TransportSSH { // an agent's heartbeats bring the identity
		c.Survey = yamlfile.DurationOr(t.Survey, time.Second)
	}
	c.NodeLabels = t.Labels
	if len(c.NodeLabels) == 0 {
		c.NodeLabels = cluster.DefaultNodeLabels()
	}
}
