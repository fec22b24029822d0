package simulation

import (
	"context"
	"slices"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/executor"
	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/internal/step/provider"
)

// This file makes the world's cloud behave as the real providers do: each in its own way, slowly, and not always.

const (
	cloudName   = "cloud"
	moveTimeout = 20 * time.Minute
	// offFor is how long a restart in stages leaves the machine off.
	offFor = 30 * time.Second
)

// The faults that strike a request to the provider.
const (
	slowCloud       = "the cloud is slow"
	refusingCloud   = "the cloud refuses a request"
	echoedRestart   = "the cloud announces nodemend's own restart"
	meddledWhileOff = "a person meddles with a node that is switched off"
)

// The situations of the provider that the seeds must reach.
const (
	restartAtOnce   = "provider: a restart in one request"
	restartInStages = "provider: a restart in stages"
	movesByItself   = "provider: one request moves a machine"
)

var providerSituations = []string{restartAtOnce, restartInStages, movesByItself}

type cloud struct {
	wire
	// plain is the world's own, whose requests take no time.
	plain provider.Provider
	// asked has the calls whose move the provider has taken on.
	asked map[string]bool
}

// connectCloud picks the kind of provider, and the place of its restart among the reboot methods.
func (w wire) connectCloud(e *executor.Executor) {
	r := w.r
	c := &cloud{wire: w, plain: provider.Provider{Report: e.Steps[step.Replace], Move: new(e.Move)}, asked: map[string]bool{}}
	p := provider.Provider{Restart: pick(r, nil, c.restart, c.cycle), Report: c.plain.Report, Move: &provider.Move{
		Method: provider.MoveAuto, Timeout: moveTimeout, Deallocate: w.step(c.deallocate), Start: w.step(c.start),
	}}
	if r.random.IntN(4) == 0 {
		p.Report, p.Move.Ask = c.follow, w.step(c.ask)
	}
	e.Restarts = map[string]step.Func{}
	e.Use(cloudName, p)
	if r.random.IntN(3) == 0 {
		slices.Reverse(e.RebootMethods)
	}
	if p.Restart != nil {
		e.RebootMethods = slices.Insert(e.RebootMethods, pick(r, 0, len(e.RebootMethods)), cloudName)
	}
}

// refusal is nil if the provider takes the request.
func (c *cloud) refusal(req step.Request) *step.Result {
	switch known := req.Incident.Identity.PhysicalHost; {
	case !c.r.world.CloudAnswers():
		return &step.Result{Verdict: step.Unknown, Summary: "the cloud does not answer", Away: cloudName}
	case known != "" && known != c.r.world.Truth(req.Node).Host:
		return new(step.Impossible("the machine is not the one that the incident knows"))
	case c.r.strikes(refusingCloud, 0.2):
		return new(step.Impossible("the cloud refuses"))
	}
	return nil
}

// send may lose the request or its reply, and says what its sender then knows.
func (c *cloud) send(req step.Request, do func(node string)) step.Progress {
	c.r.oracle.judgeWriter("a request to the cloud", []string{req.Node})
	progress := step.Maybe
	if !c.r.strikes(lostRequest, 0.1) {
		if do(req.Node); !c.r.strikes(lostReply, 0.1) {
			progress = step.Done
		}
	}
	longest := 500 * time.Millisecond
	if c.r.strikes(slowCloud, 0.3) {
		longest = time.Minute
	}
	c.reply(longest)
	return progress
}

func (c *cloud) restart(_ context.Context, req step.Request) step.Result {
	if refusal := c.refusal(req); refusal != nil {
		return *refusal
	}
	return step.Resultf(step.Pass, "the cloud restarts it").WithProgress(c.send(req, func(node string) {
		c.r.arises(restartAtOnce, true)
		c.r.world.Restart(node)
		c.r.echoRestart(node)
	}))
}

// cycleMemo is stored before the machine is switched off.
type cycleMemo struct {
	SeenOff bool `json:"seen_off,omitempty"`
	Looks   int  `json:"looks,omitempty"`
}

// cycle switches the machine off and then on, as a BMC does.
func (c *cloud) cycle(_ context.Context, req step.Request) step.Result {
	memo, err := step.Recall[cycleMemo](req)
	if err != nil {
		panic(err)
	}
	again := func(progress step.Progress, after time.Duration) step.Result {
		return step.Result{Verdict: step.Again, Progress: progress, After: after, Memo: step.Memo(memo)}
	}
	off := c.r.world.Truth(req.Node).SwitchedOff
	switch begins := req.Memo == nil || req.Progress == step.NotYet; {
	case begins:
		if refusal := c.refusal(req); refusal != nil {
			return *refusal
		} else if off {
			return step.Impossible("the machine is off, so it is left alone")
		} else if req.Memo == nil {
			return again(step.NotYet, 0)
		}
		if c.r.strikes(meddledWhileOff, 0.2) {
			c.r.after(c.r.latency(time.Second), func() { c.r.meddle(req.Node) })
		}
		return again(c.send(req, c.r.world.SwitchOff), time.Second)
	case !c.r.world.CloudAnswers():
		return again(req.Progress, 15*time.Second)
	case off && !memo.SeenOff:
		memo.SeenOff = true
		return again(step.Done, offFor)
	case off:
		c.r.arises(restartInStages, true)
		c.send(req, c.r.world.SwitchOn)
		return again(step.Done, time.Second)
	case memo.SeenOff, req.Progress == step.Done:
		return step.Resultf(step.Pass, "it was switched off and on").WithProgress(step.Done)
	case memo.Looks < 3:
		memo.Looks++
		return again(req.Progress, 5*time.Second)
	}
	return step.Resultf(step.Unknown, "it was never switched off")
}

// delay has an operation go on for a while, and perhaps past the move's timeout. It is nil once that is over.
func (c *cloud) delay(req step.Request) *step.Result {
	doneAt, err := step.Recall[time.Time](req)
	if err != nil {
		panic(err)
	}
	if req.Memo == nil && c.r.strikes(slowCloud, 0.5) {
		doneAt = c.r.now.Add(c.r.between(time.Minute, 2*moveTimeout))
	}
	if !doneAt.After(c.r.now) {
		return nil
	}
	return &step.Result{Verdict: step.Again, Summary: "the cloud is at it", Progress: step.Maybe, After: time.Minute, Memo: step.Memo(doneAt)}
}

// deallocate stops the machine at once, however long the operation takes.
func (c *cloud) deallocate(ctx context.Context, req step.Request) step.Result {
	if c.r.world.CloudAnswers() && req.Memo == nil && c.r.strikes(refusingCloud, 0.2) {
		return step.Impossible("the cloud refuses")
	}
	result := c.plain.Move.Deallocate(ctx, req)
	if result.Verdict == step.Pass {
		if delay := c.delay(req); delay != nil {
			return *delay
		}
	}
	return result
}

func (c *cloud) start(ctx context.Context, req step.Request) step.Result {
	c.r.oracle.judgeWriter("start", []string{req.Node})
	if delay := c.delay(req); delay != nil {
		return *delay
	}
	if c.r.strikes(refusingCloud, 0.3) {
		return step.Resultf(step.Fail, "the cloud has no capacity")
	}
	return c.plain.Move.Start(ctx, req)
}

// ask has the provider stop the machine, and start it on another host in its own time.
func (c *cloud) ask(ctx context.Context, req step.Request) step.Result {
	if c.asked[req.ID] {
		return step.Resultf(step.Pass, "the cloud has the request").WithProgress(step.Done)
	}
	if refusal := c.refusal(req); refusal != nil {
		return refusal.WithProgress(req.Progress)
	}
	c.asked[req.ID] = true
	c.r.arises(movesByItself, true)
	result := c.plain.Move.Deallocate(ctx, req)
	c.r.oracle.leftToProvider(req.Node)
	c.r.after(c.r.between(time.Minute, longestSpell), func() {
		if c.r.world.Truth(req.Node).SwitchedOff {
			c.r.happen("moved", "", req.Node)
		}
	})
	return result
}

// follow is the report of a provider that moves a machine by itself, so that a case is in order while it is off.
func (c *cloud) follow(ctx context.Context, req step.Request) step.Result {
	result := c.plain.Report(ctx, req)
	if truth := c.r.world.Truth(req.Node); truth.SwitchedOff || truth.Booting {
		result.Concern = ""
	}
	return result
}

// echoRestart is the notice that a cloud posts for any restart, also one that its user has asked for.
func (r *run) echoRestart(node string) {
	if !r.strikes(echoedRestart, 0.5) {
		return
	}
	r.after(time.Second, func() {
		notice := bus.Event{At: r.now, Name: bus.EventMaintenance, Status: bus.Firing, Node: node, Labels: map[string]string{
			"id": r.now.String(), bus.LabelStart: bus.StartsNow, bus.LabelInitiator: bus.InitiatorUser,
		}}
		r.note(node, "the cloud announces that restart")
		r.oracle.echoed(node)
		r.deliver([]bus.Event{notice})
		r.after(bootLength, func() {
			notice.At, notice.Status = r.now, bus.Resolved
			r.deliver([]bus.Event{notice})
		})
	})
}
