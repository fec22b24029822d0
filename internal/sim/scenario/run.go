package scenario

import (
	"cmp"
	"context"
	"maps"
	"strconv"
	"strings"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/core"
	"github.com/nodemend/nodemend/internal/lib/yamlfile"
	"github.com/nodemend/nodemend/internal/sim"
	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/rules"
)

// player plays one scenario.
type player struct {
	Scenario
	*site
	began    time.Time
	overlay  map[string]string
	failures yamlfile.Findings
	// blamed are the nodes and racks that the failures are about.
	blamed  []string
	reached reached
	// silences counts those that were made.
	silences int
}

// Run plays the scenario to the end of its timeline.
func (s Scenario) Run() Outcome { return s.RunWithin(context.Background()) }

// RunWithin is Run, but the scenario fails if ctx ends first.
func (s Scenario) RunWithin(ctx context.Context) Outcome {
	p := &player{Scenario: s, overlay: map[string]string{}, reached: newReached(s.suite.isBase)}
	maps.Copy(p.overlay, s.text.Files)
	p.began, _ = s.start() // checked when it was read
	policy, err := p.variedPolicy()
	if err != nil {
		p.fail(s.line, "with the scenario's files, the policy does not load:\n%v", err)
		return Outcome{Name: s.Name, Failures: p.failures}
	}
	p.site = newSite(ctx, p.began, s.settings(), policy)
	p.enforce = s.text.Mode.Value != "observe"
	p.started = p.reached.rung
	if absent := s.text.Cluster.Absent; absent.Set() {
		nodes, _ := cluster.Expand(absent.Value) // checked when it was read
		p.changeWorld(entry{World: []word{{Value: "removed"}}}, nodes)
	}
	p.restart()
	for _, at := range s.text.Timeline {
		if at.Value.At.Set() {
			p.RunUntil(p.began.Add(time.Duration(at.Value.At.Value)))
		}
		if p.Err() != nil {
			break // time stands still, so what follows would only fail for that
		}
		p.play(at.Line, at.Value)
	}
	p.judgeWholeRun()
	return Outcome{Name: s.Name, Failures: p.failures, Story: p.story(), reached: p.reached}
}

// variedPolicy is the policy as this scenario has it at present.
func (p *player) variedPolicy() (*rules.Policy, error) {
	policy, err := p.suite.policyWith(p.overlay)
	if err != nil {
		return nil, err
	}
	v := rules.Variation{Enable: values(p.text.Enable), WithoutGates: p.withoutGates, Watch: p.reached.rule}
	if c := p.text.Cluster; c.Mounts.Set() {
		v.Storage = &step.Storage{LoginNodes: values(c.LoginNodes)}
		for _, path := range c.Mounts.Value {
			v.Storage.Mounts = append(v.Storage.Mounts, step.Mount{Path: path.Value})
		}
	}
	policy = policy.Vary(v)
	policy.Limits = rules.DefaultLimits()
	if p.text.Limits != nil {
		policy.Limits = *p.text.Limits
	}
	return policy, nil
}

func values(words []word) []string {
	var all []string
	for _, w := range words {
		all = append(all, w.Value)
	}
	return all
}

func (s Scenario) settings() settings {
	c := s.text.Cluster
	expand := func(hostlists map[string]word) map[string][]string {
		nodes := map[string][]string{}
		for name, hostlist := range hostlists {
			nodes[name], _ = cluster.Expand(hostlist.Value) // checked when it was read
		}
		return nodes
	}
	return settings{
		Settings: sim.Settings{
			Nodes: c.Nodes.Or(defaultNodes), Partitions: expand(c.Partitions), Racks: expand(c.Racks),
			PowerSaving: c.PowerSaving.Value, ReturnToService: c.ReturnToService,
			Boot: yamlfile.DurationOr(c.Boot, 3*time.Minute), ResumeTimeout: yamlfile.DurationOr(c.ResumeTimeout, 10*time.Minute),
			NoTransport: !c.Transport.Or(true), NoCloud: !c.Cloud.Or(true), CloudNodes: c.CloudNodes,
		},
		survey: yamlfile.DurationOr(c.Survey, 0),
		poll:   yamlfile.DurationOr(c.Poll, 15*time.Second), rebootTimeout: yamlfile.DurationOr(c.RebootTimeout, 15*time.Minute),
	}
}

func (p *player) fail(line int, format string, args ...any) {
	p.failures.Add(p.file, line, format, args...)
}

func (p *player) play(line int, e entry) {
	var nodes []string
	if e.Node.Set() {
		nodes, _ = cluster.Expand(e.Node.Value) // checked when it was read
	}
	p.changeWorld(e, nodes)
	p.setMetrics(e)
	if e.Crash != nil {
		p.crashBefore, p.crashAfter = e.Crash.Before.Value, e.Crash.After.Value
	}
	if e.Restart.Set() {
		p.enforce = e.Restart.Value == "enforce"
		p.restart()
	}
	if len(e.Reload) > 0 {
		p.reload(line, e.Reload)
	}
	p.silence(e, nodes)
	if e.Order != nil {
		p.order(line, e, nodes)
	}
	p.send(e.Alert, bus.Firing, nodes)
	p.send(e.Resolve, bus.Resolved, nodes)
	p.RunUntil(p.now())
	if e.Expect != nil {
		p.judge(e.Expect.Value, e.Rack, nodes)
	}
}

func (p *player) order(line int, e entry, nodes []string) {
	o := e.Order
	order := core.Order{Verb: o.Verb.Value, Rack: e.Rack, Action: o.Action, Reason: e.Reason, Force: o.Force, Done: o.Done, DryRun: o.DryRun}
	order.By, order.OwnLogin = o.By, o.By != "" && !o.SharedToken
	if core.Pausing(order.Verb) {
		order.Rack, order.Playbooks, order.All = "", o.Playbooks, o.All
		if o.For.Set() {
			order.Until = p.now().Add(time.Duration(o.For.Value))
		}
	} else if e.Rack == "" {
		order.Nodes = nodes
	}
	order.Window, order.Maintenance = p.windowOf(o), o.Maintenance
	if o.Nodes.Set() {
		order.Nodes, _ = cluster.Expand(o.Nodes.Value) // checked when it was read
	}
	replies := p.Turn(p.withCampaign(order, o))
	if p.Err() != nil {
		return
	}
	reply := replies[0]
	said := strings.Join(append(reply.Refused, reply.Done...), "\n")
	if want := o.Refused.Or("false"); want != "maybe" && want != strconv.FormatBool(len(reply.Refused) > 0) {
		p.fail(line, "%s: want refused to be %s, got %q", order.Verb, want, said)
	}
	for _, want := range o.Says {
		p.contains(want, "the reply", said)
	}
}

func (p *player) changeWorld(e entry, nodes []string) {
	for _, node := range nodes {
		for name, at := range e.Results {
			r := at.Value
			p.world.Script(node, name, sim.Script{Verdict: step.Verdict(r.Verdict.Value), Summary: r.Summary, Blame: step.Blame(r.Blame.Value), Until: r.Until.Value, Wants: r.Wants.Value})
			p.takes[stepOnNode{name, node}] = time.Duration(r.Takes.Value)
		}
		if e.Boot.Set() {
			p.world.SetBoot(node, time.Duration(e.Boot.Value))
		}
		if e.Job.Set() {
			p.world.StartJob(node, time.Duration(e.Job.Value))
		}
	}
	p.playJobs(e)
	for _, name := range e.World {
		happening, _ := sim.FindHappening(name.Value) // checked when it was read
		p.world.Happen(happening, nodes, cmp.Or(e.Reason, "by hand"))
	}
}

func (p *player) reload(line int, files map[string]string) {
	maps.Copy(p.overlay, files)
	policy, err := p.variedPolicy()
	if err != nil {
		p.fail(line, "the reloaded policy does not load:\n%v", err)
		return
	}
	p.policy = policy
	p.Turn(core.Reload{Policy: policy})
}

// send delivers an alert for each node as one group. With no node, its labels must name one.
func (p *player) send(alert *alertText, status bus.Status, nodes []string) {
	if alert == nil {
		return
	}
	event := bus.Event{At: p.now(), Name: alert.Name, Status: status, Labels: p.labelsOf(alert)}
	if alert.Since.Set() {
		event.At = p.began.Add(time.Duration(alert.Since.Value))
	}
	delivery := core.Delivery{Source: "alertmanager"}
	if len(nodes) == 0 {
		nodes = []string{""}
	}
	for _, node := range nodes {
		event.Node = node
		delivery.Events = append(delivery.Events, event)
	}
	p.deliver(delivery)
}
