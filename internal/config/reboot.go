package config

import (
	"github.com/nodemend/nodemend/internal/executor"
	"github.com/nodemend/nodemend/internal/lib/yamlfile"
	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/internal/step/provider"
)

func (r *reader) rebootMethods(c *Config, methods []word) {
	// What each method still needs.
	lacks := map[string]string{executor.RebootBySlurm: "", executor.RebootByNode: "", executor.RebootByKubernetes: ""}
	if c.Transport == TransportNone {
		lacks[executor.RebootByNode] = "a nodes.transport"
	}
	for _, kind := range provider.Kinds() {
		switch {
		case !kind.Restarts:
		case c.HasProvider(kind.Name):
			lacks[kind.Method()] = ""
		default:
			lacks[kind.Method()] = kind.Needs
		}
	}
	if c.Kubernetes == nil {
		lacks[executor.RebootByKubernetes] = "the section kubernetes"
	}
	for name := range c.Commands {
		if name != step.Replace {
			lacks[name] = ""
		}
	}
	for _, method := range methods {
		if need, known := lacks[method.Value]; !known {
			r.fail(method.Line, "reboot.method cannot be %q%s", method.Value, yamlfile.SuggestKey(method.Value, lacks))
		} else if need != "" {
			r.fail(method.Line, "reboot.method: %s needs %s", method.Value, need)
		}
		if command, own := c.Commands[method.Value]; own && method.Value != executor.RebootBySlurm && method.Value != executor.RebootByNode {
			command.Reboots = true
			command.Kind = string(step.KindAction)
			c.Commands[method.Value] = command
		}
		c.RebootMethods = append(c.RebootMethods, method.Value)
	}
	switch _, replaced := c.Commands[step.Reboot]; {
	case replaced:
		c.RebootMethods = []string{step.Reboot}
	case len(methods) > 0:
	case c.Slurm.REST != nil && c.Transport != TransportNone: // slurmrestd cannot reboot
		c.RebootMethods = []string{executor.RebootByNode}
	default:
		c.RebootMethods = []string{executor.RebootBySlurm}
	}
}
