package sim

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/step"
)

// Script is what one step answers on one node. A step with none passes.
type Script struct {
	Verdict step.Verdict
	Summary string
	Blame   step.Blame
	// Until names the action that ends the script.
	Until string
	// Wants is an action that the step asks for once, before it gives its verdict.
	Wants string
}

// result gives the script's verdict and summary for the step of this name.
func (s Script) result(name string) step.Result {
	return step.Result{
		Verdict: cmp.Or(s.Verdict, step.Pass), Summary: cmp.Or(s.Summary, "simulated"),
		Evidence: []bus.Evidence{{Command: "(simulated) " + name}},
	}
}

// mend ends the scripts that last until the action.
func (n *node) mend(action string) {
	maps.DeleteFunc(n.scripts, func(_ string, s Script) bool { return s.Until == action })
}

// target returns what a step that runs beside nodemend is about: a node, a rack or a filesystem.
func (c *Cluster) target(req step.Request) *node {
	if req.Node == "" {
		return &node{name: req.Incident.Target()}
	}
	return c.byName[req.Node]
}

// reachNode returns the node, or the result of a step that cannot get to it.
func (c *Cluster) reachNode(req step.Request) (*node, step.Result) {
	n := c.byName[req.Node]
	switch {
	case c.settings.NoTransport:
		return nil, step.Impossible("there is no transport to the node")
	case !n.running() || n.noSSH:
		return nil, step.Result{Verdict: step.Unknown, Summary: "the node does not answer", Unreachable: true, Progress: req.Progress}
	}
	return n, step.Result{}
}

func (c *Cluster) builtin(_ context.Context, req step.Request) step.Result {
	defer c.enter()()
	switch {
	case req.Loads:
		return c.loadTest(req)
	case step.Lookup(req.Step).Where != step.OnNode:
		return c.scripted(req, c.target(req))
	}
	n, failure := c.reachNode(req)
	if n == nil {
		return failure
	}
	return c.scripted(req, n)
}

func (c *Cluster) command(_ context.Context, req step.Request) step.Result {
	defer c.enter()()
	return c.scripted(req, c.target(req))
}

func (c *Cluster) scripted(req step.Request, n *node) step.Result {
	script := n.scripts[req.Step]
	if script.Wants != "" && req.Wanted == "" {
		return step.Result{Verdict: step.Again, Summary: script.Summary, Wants: script.Wants, Blame: script.Blame}
	}
	if req.Action && req.Progress == step.NotYet {
		c.did(req.Step, n)
	}
	r := script.result(req.Step)
	r.Blame = script.Blame
	return r
}

// rebootCommand is a site's command that is a reboot method. Like a BMC, it reaches a dead node.
func (c *Cluster) rebootCommand(_ context.Context, req step.Request) step.Result {
	defer c.enter()()
	n := c.target(req)
	if v := n.view(); req.Node != "" && (!v.Held() || v.Busy || v.Maintenance) {
		c.breach(n, "it was rebooted though busy or not nodemend's")
	}
	r := n.scripts[req.Step].result(req.Step)
	c.did(req.Step, n)
	if r.Verdict != step.Fail && !n.ignoresReboots {
		c.startBoot(n)
	}
	return r
}

func (c *Cluster) identity(_ context.Context, req step.Request) step.Result {
	defer c.enter()()
	n, failure := c.reachNode(req)
	if n == nil {
		return failure
	}
	identity := &bus.Identity{PhysicalHost: n.host, ResourceID: "/simulated/" + n.name, BootID: n.bootID()}
	for i := range c.settings.GPUs {
		identity.GPUs = append(identity.GPUs, bus.GPU{UUID: fmt.Sprintf("GPU-%s-%d", n.host, i), Model: "simulated", Address: fmt.Sprintf("%04d:00:00", i+1)})
	}
	return step.Result{Verdict: step.Pass, Summary: "physical host " + n.host, Identity: identity}
}

type transport struct{ c *Cluster }

var errNoAnswer = errors.New("the node does not answer")

func (t transport) BootID(_ context.Context, name string) (string, error) {
	defer t.c.enter()()
	if n := t.c.byName[name]; n.running() && !n.noSSH {
		return n.bootID(), nil
	}
	return "", errNoAnswer
}

func (t transport) Reboot(_ context.Context, name string) (step.Progress, bus.Evidence, error) {
	defer t.c.enter()()
	if !t.c.byName[name].running() {
		return step.NotYet, bus.Evidence{}, errNoAnswer
	}
	t.c.reboot(t.c.byName[name])
	return step.Maybe, bus.Evidence{Command: "(simulated) ssh " + name + " reboot"}, nil
}
