// Package config reads nodemend.yaml.
package config

import (
	"time"

	"github.com/nodemend/nodemend/internal/step/provider"
)

// FileName is the usual name of the configuration file.
const FileName = "nodemend.yaml"

// Config is a checked configuration, with its defaults filled in and its paths made absolute.
type Config struct {
	// Dir is the file's folder, where the site's commands run.
	Dir      string
	Enforce  bool
	Listen   string
	DataDir  string
	LogLevel string
	// Retention is how long closed incidents are kept; 0 for ever.
	Retention time.Duration
	Bundles   Bundles

	TLS           TLS
	WebhookToken  Secret
	OperatorToken Secret
	Proxy         Proxy

	NATSURL             string
	NATSListen          string
	NATSUser            string
	NATSPassword        Secret
	NATSCredentialsFile string
	NATSClients         map[string]NATSClient
	NATSCertFile        string
	NATSKeyFile         string
	NATSCAFile          string
	// AgentSecret is what each agent's password is derived from.
	AgentSecret Secret

	// At most one of PolicyDir and PolicyGit is set. With neither, the embedded set runs.
	PolicyDir string
	PolicyGit *PolicyGit

	Slurm   Slurm
	Metrics Metrics
	// Kubernetes is nil unless Slurm runs there.
	Kubernetes *Kubernetes

	Transport  string
	SSHCommand []string
	NodeLabels []string
	// Tools holds the paths of the load tests' programs on the nodes.
	Tools map[string]string
	// LoadTestsAsJobs is set if the load tests of held nodes run as Slurm jobs, and not through the transport.
	LoadTestsAsJobs bool

	// Survey is the time between two readings of healthy nodes' identities; 0 for never.
	Survey time.Duration

	// RackSources are tried in order for each node.
	RackSources []string
	RackLabel   string
	// RackOf is the racks file, by node.
	RackOf map[string]string
	// MaxRack is how many nodes a block or a switch of Slurm's topology may have, and still be a rack.
	MaxRack int

	Alertmanager Alertmanager
	Feed         Feed
	Web          Web

	RebootMethods []string
	RebootTimeout time.Duration

	Commands map[string]Command
	// NotifyOwner names the command that tells a job's owner, if there is one.
	NotifyOwner string
	Providers   []Provider
	// Shares has the nodes of each provider, by name. If it is nil, each has them all.
	Shares map[string]provider.Share
}

// Mode gives the mode as the file spells it.
func (c *Config) Mode() string {
	if c.Enforce {
		return "enforce"
	}
	return "observe"
}
