package config

import (
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/lib/yamlfile"
	"github.com/nodemend/nodemend/responders/kube"
)

// Kubernetes is the cluster that Slurm runs on.
type Kubernetes = kube.Settings

type kubernetesText = yamlfile.At[struct {
	Kubeconfig word `yaml:"kubeconfig"`
	Namespace  word `yaml:"namespace"`
	Workers    word `yaml:"workers"`
	Logins     word `yaml:"logins"`
	Agents     struct {
		Namespace word `yaml:"namespace"`
		Selector  word `yaml:"selector"`
		Account   word `yaml:"service_account"`
	} `yaml:"agents"`
}]

func (r *reader) kubernetes(c *Config, section kubernetesText) {
	if !section.Set() {
		return
	}
	t := section.Value
	c.Kubernetes = &Kubernetes{
		Kubeconfig:     r.path(t.Kubeconfig.Value),
		Namespace:      r.namespace("kubernetes.namespace", t.Namespace),
		Workers:        r.selector("kubernetes.workers", t.Workers),
		Logins:         r.selector("kubernetes.logins", t.Logins),
		AgentNamespace: r.namespace("kubernetes.agents.namespace", t.Agents.Namespace),
		Agents:         r.selector("kubernetes.agents.selector", t.Agents.Selector),
		AgentAccount:   t.Agents.Account.Value,
	}
	switch account := t.Agents.Account; {
	case !account.Set():
	case len(validation.IsDNS1123Subdomain(account.Value)) > 0:
		r.fail(account.Line, "kubernetes.agents.service_account must be the name of a service account, not %q", account.Value)
	case c.NATSListen == "":
		r.fail(account.Line, "kubernetes.agents.service_account needs nats.listen, since outside servers do not check a pod's token")
	}
	if slices.Equal(c.NodeLabels, cluster.DefaultNodeLabels()) {
		// Prometheus renames an exporter's own label "pod" when it adds the exporter's.
		c.NodeLabels = append(c.NodeLabels, "exported_pod", "pod")
	}
}

// AgentsHaveTokens reports whether the embedded server lets an agent in by its pod's token.
func (c *Config) AgentsHaveTokens() bool {
	return c.Kubernetes != nil && c.Kubernetes.AgentAccount != ""
}

func (r *reader) namespace(key string, w word) string {
	if w.Set() && len(validation.IsDNS1123Label(w.Value)) > 0 {
		r.fail(w.Line, "%s must be the name of a namespace, not %q", key, w.Value)
	}
	return w.Value
}

func (r *reader) selector(key string, w word) string {
	if parsed, err := labels.Parse(w.Value); err != nil || (w.Set() && parsed.Empty()) {
		r.fail(w.Line, "%s must be a label selector such as app.kubernetes.io/name=slurmd, not %q", key, w.Value)
	}
	return w.Value
}
