package demo

import (
	"context"
	"math/rand/v2"
	"strconv"
	"time"

	"github.com/rs/zerolog"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/config"
	"github.com/nodemend/nodemend/internal/controller"
	"github.com/nodemend/nodemend/internal/controller/dispatch"
	"github.com/nodemend/nodemend/internal/core"
	"github.com/nodemend/nodemend/internal/executor"
	"github.com/nodemend/nodemend/internal/server"
	"github.com/nodemend/nodemend/internal/sim"
	"github.com/nodemend/nodemend/internal/sim/runner"
	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/internal/store"
	"github.com/nodemend/nodemend/policies"
	"github.com/nodemend/nodemend/rules"
)

const (
	day = 24 * time.Hour
	// historyLength is a month, and a little more so that a report of 30 days has whole records.
	historyLength = 31 * day
	// historyEnds is so long before now that no limit's window has any of it.
	historyEnds = 26 * time.Hour
	pastFaults  = 60
	// pastNodes bounds the part of the cluster that the past is played on, since each poll reads every node.
	pastNodes = 4 * nodes
)

// past is the real controller on a simulated cluster, in virtual time.
type past struct {
	*runner.Runner
	clock    *runner.Clock
	world    *sim.Cluster
	executor *executor.Executor
	dice     *rand.Rand
	size     int
}

// writeHistory plays a month into the store, so that the page's report and lists have something to show.
func writeHistory(ctx context.Context, c *config.Config, size int) error {
	policy, err := rules.Load(policies.FS, rules.Options{})
	if err != nil {
		return err
	}
	stored, err := store.Open(ctx, store.Options{DataDir: c.DataDir, Log: zerolog.Nop()})
	if err != nil {
		return err
	}
	defer stored.Close()
	start, end := time.Now().Add(-historyLength), time.Now().Add(-historyEnds)
	p := &past{clock: runner.NewClock(start), dice: rand.New(rand.NewPCG(11, uint64(size))), size: min(size, pastNodes)}
	p.world = sim.New(settingsOf(p.size, 6*time.Minute), p.clock.Now)
	p.executor = p.world.Executor(step.Builtin(), 15*time.Minute)
	p.Runner = runner.New(ctx, runner.Options{Clock: p.clock, Execute: p.execute, Poll: p.poll, Turned: p.turned})
	loop := &controller.Loop{Core: core.New(server.CoreSettings(c), policy), Store: stored, Dispatcher: p.Dispatcher(), Now: p.clock.Now}
	resume, err := loop.Restore(ctx, func(bus.Incident) {}, func(bus.Recovery) {})
	if err != nil {
		return err
	}
	p.Drive(loop)
	p.Turn(resume)
	p.poll()
	slot := (end.Sub(start) - 2*day) / pastFaults
	for n := range pastFaults {
		// The first few come close together, so that the days differ.
		p.clock.At(start.Add(time.Duration(float64(slot)*pastFaults*p.dice.Float64()*float64(min(n+1, 8))/8)), func() { p.strike(n) })
	}
	p.clock.At(start.Add(17*day), func() {
		p.Turn(core.Order{Verb: core.OrderReboot, Nodes: []string{nodeName(0), nodeName(1)}, By: "demo", Reason: "new firmware"})
	})
	p.RunUntil(end)
	return p.Err()
}

func (p *past) execute(job *dispatch.Job) {
	p.Finish(job, p.executor.Run(job.Context(), job.Calls(p.clock.Now(), nil)))
}

func (p *past) poll() {
	snapshot, err := p.executor.Slurm.Poll(context.Background())
	p.Fail(err)
	snapshot.Began = p.clock.Now()
	p.PollAt(snapshot.Began.Add(time.Hour))
	p.Turn(core.Poll{Snapshot: snapshot})
}

func (p *past) turned(turn controller.Turn) {
	if turn.WantPoll || len(turn.Records)+len(turn.Recoveries) > 0 {
		p.PollBy(p.clock.Now().Add(5 * time.Second))
	}
	for _, record := range turn.Records {
		if node := record.Node; record.State == bus.Replacing {
			p.clock.At(p.clock.Now().Add(6*time.Hour), func() { p.repair(node) })
		}
	}
}

// repair has the cloud mend a node that was reported.
func (p *past) repair(node string) {
	for _, f := range []fault{portDown, overheating} { // a node that keeps failing is reported without a reboot
		p.world.Script(node, f.check, sim.Script{})
	}
	repaired, _ := sim.FindHappening("report-repaired")
	p.world.Happen(repaired, []string{node}, "")
	p.poll()
}

// strike gives a node a fault under a job. Every tenth needs new hardware.
func (p *past) strike(n int) {
	node := nodeName(p.dice.IntN(p.size))
	f := []fault{portDown, overheating, falseAlarm}[p.dice.IntN(3)]
	length := time.Duration(20+p.dice.IntN(200)) * time.Minute
	ends := p.clock.Now().Add(length)
	p.world.Submit(sim.JobSpec{ID: strconv.Itoa(4000 + n), User: "user" + strconv.Itoa(1+n%4), Nodes: []string{node}, Length: length})
	if n%10 == 3 {
		f = offTheBus
		f.script.Until = step.Replace
	}
	p.world.Script(node, f.check, f.script)
	event := bus.Event{At: p.clock.Now(), Name: f.labels["alertname"], Status: bus.Firing, Node: node, Labels: f.labels.Remove([]string{"alertname"})}
	p.poll()
	p.Turn(core.Delivery{Source: "alertmanager", Events: []bus.Event{event}})
	event.Status = bus.Resolved
	if f.check == "" {
		ends = event.At.Add(5 * time.Minute)
	}
	p.clock.At(ends.Add(10*time.Minute), func() { p.Turn(core.Delivery{Source: "alertmanager", Events: []bus.Event{event}}) })
}
