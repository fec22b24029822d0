package simulation

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/core"
	"github.com/nodemend/nodemend/internal/sim"
	"github.com/nodemend/nodemend/internal/step"
)

// The faults that strike a message, and not at a time of their own.
const (
	lostAck        = "a commit's ack is lost"
	lostLook       = "a look at Slurm fails"
	lostRequest    = "a request is lost"
	lostReply      = "a reply is lost"
	hungNode       = "a check hangs"
	lateEvent      = "an event is late"
	duplicateEvent = "an event comes twice"
	repeatedAlert  = "an alert is sent again"
	ownAlert       = "a reboot sets off an alert"
	secondServer   = "a second Prometheus server has another start"
	lostReboot     = "a crash of slurmctld loses a reboot"
	stepInReboot   = "the clock steps during a reboot"
	skewedSlurm    = "Slurm's clock is off"
)

var strikingFaults = []string{
	lostAck, lostLook, lostRequest, lostReply, hungNode, lateEvent, duplicateEvent, repeatedAlert, ownAlert, secondServer,
	lostReboot, stepInReboot, skewedSlurm, slowCloud, refusingCloud, echoedRestart, meddledWhileOff,
}

// strikes rolls the dice for a fault, if this seed has that kind.
func (r *run) strikes(fault string, chance float64) bool {
	if !r.enabled[fault] || r.random.Float64() >= chance {
		return false
	}
	r.met.add(fault)
	return true
}

// place is a point in nodemend's work.
type place string

const (
	beforeCommit place = "before a commit"
	afterCommit  place = "after a commit"
	beforeLook   place = "between a commit and its look"
	afterLook    place = "between a look and its write"
	afterEffect  place = "after an effect"
)

// traps are faults aimed at the moments that chance alone would hardly ever hit.
var traps = []struct {
	name   string
	place  place
	chance float64
	spring func(*term)
}{
	{"a crash", beforeCommit, 0.004, crash},
	{"a crash", afterCommit, 0.004, crash},
	{"a crash", afterLook, 0.01, crash},
	{"a crash", afterEffect, 0.08, crash},
	{"a long wait and a crash", beforeCommit, 0.004, func(t *term) {
		t.sleep(2 * time.Second) // an action that did not wait for its commit has taken effect by then
		crash(t)
	}},
	{"a freeze", beforeCommit, 0.003, freeze},
	{"a freeze", beforeLook, 0.02, freeze},
	{"a freeze", afterLook, 0.02, freeze},
	{"a cut", afterLook, 0.01, cutOff},
	{"a pause", beforeLook, 0.02, func(t *term) {
		t.pause()
		t.sleep(time.Second) // it is committed meanwhile, and withdraws the call
	}},
	{"a person", beforeLook, 0.06, meddleWithCall},
	{"a person", afterLook, 0.005, meddleWithCall},
	{"a crash of slurmctld", afterEffect, 0.05, func(t *term) { t.after(time.Second, t.crashSlurmctld) }},
}

var trapNames = func() (names []string) {
	for _, trap := range traps {
		names = append(names, trap.name+" "+string(trap.place))
	}
	return names
}()

func (r *run) trap(at place) {
	t := r.running
	if at == beforeLook && !t.errand.calls[0].Acts() {
		return
	}
	for i, trap := range traps {
		if trap.place == at && r.strikes(trapNames[i], trap.chance) {
			r.note("", "%s", trapNames[i])
			trap.spring(t.term)
			r.sleep(0)
		}
	}
}

// outage is mostly near the lease's own times, and sometimes long.
func (r *run) outage() time.Duration {
	return r.between(500*time.Millisecond, pick(r, 8*time.Second, 8*time.Second, time.Minute, 15*time.Minute))
}

func crash(t *term) {
	if !t.ended {
		t.end("crashes")
		t.downUntil, t.frozenUntil = t.now.Add(t.outage()), time.Time{}
	}
}

func freeze(t *term) {
	t.frozenUntil = later(t.frozenUntil, t.now.Add(t.outage()))
	t.renewsFrom = t.frozenUntil.Add(pick(t.run, 0, time.Second))
	t.note("", "%s is frozen for %s", t.name, t.frozenUntil.Sub(t.now))
	t.oracle.disturbUntil(t.renewsFrom)
}

func cutOff(t *term) {
	t.cutOffUntil = later(t.cutOffUntil, t.now.Add(t.outage()))
	t.note("", "%s is cut off from NATS for %s", t.name, t.cutOffUntil.Sub(t.now))
	t.oracle.disturbUntil(t.cutOffUntil)
	t.at(t.cutOffUntil, t.runner.Wake)
}

func (r *run) crashSlurmctld() {
	r.oracle.slurmctldCrashes()
	r.happen("slurmctld-crashes", "")
}

// spell has something happen now, and undone after a while.
func (r *run) spell(begins, ends string, nodes ...string) {
	r.happen(begins, "", nodes...)
	r.after(r.between(10*time.Second, 20*time.Minute), func() { r.happen(ends, "", nodes...) })
}

func (r *run) anyNode() string { return pick(r, r.nodes...) }

// someNode is most often one that nodemend is at work on.
func (r *run) someNode() string {
	for range 6 {
		if node := r.anyNode(); r.world.Truth(node).Drain {
			return node
		}
	}
	return r.anyNode()
}

func (r *run) alertLength() time.Duration {
	return pick(r, 0, r.between(time.Second, time.Minute), r.between(time.Minute, 30*time.Minute))
}

type fault struct {
	name   string
	weight int
	do     func(r *run)
}

// faults come at times of their own. Every seed has the first.
var faults = []fault{
	{"a node breaks", 10, func(r *run) {
		node, d := pick(r, r.anyNode(), r.anyNode(), r.someNode()), pick(r, defects...)
		r.breakNode(node, d)
		r.fire(d, r.alertLength(), node)
	}},
	{"a storm", 1, func(r *run) {
		nodes, d := r.nodes[r.random.IntN(3)+3:], pick(r, portDown, unhealthy, fallenGPU, overheated)
		for _, node := range nodes {
			r.breakNode(node, d)
		}
		r.fire(d, r.alertLength(), nodes...)
	}},
	{"many nodes' checks hang", 1, (*run).hangChecks},
	{"an alert flaps", 1, func(r *run) {
		node, period := r.anyNode(), r.between(2*time.Second, 3*time.Minute)
		for i := range 4 {
			r.after(time.Duration(i)*period, func() { r.fire(portDown, period/2, node) })
		}
	}},
	{"a rack fails", 1, (*run).failRack},
	{"a rack is slow", 1, func(r *run) {
		r.breakNode(pick(r, r.nodes[:rackSize]...), slowLink)
		r.oracle.disownRack()
		r.post(bus.Event{At: r.now, Name: slowRack, Status: bus.Firing, Labels: map[string]string{"rack": rackName}})
	}},
	{"a filesystem fills", 1, (*run).fillFilesystem},
	{"a label is no node's name", 1, func(r *run) {
		label := pick(r, "ALL", "gpu-[1-9]", "gpu-1,gpu-2", "-x", "gpu-1\ngpu-2", `gpu-1" reason="x`, "gpu-99")
		r.post(bus.Event{At: r.now, Name: unhealthy.alert, Status: bus.Firing, Labels: map[string]string{"node": label}})
	}},
	{"an application causes an Xid", 1, func(r *run) {
		r.post(bus.Event{At: r.now, Name: fallenGPU.alert, Status: bus.Firing, Node: r.anyNode(), Labels: map[string]string{"xid": "31"}})
	}},
	{"an alert that no check can see", 2, func(r *run) { r.fire(brokenRAID, r.alertLength(), r.anyNode()) }},
	{"an alert that no rule matches", 1, (*run).fireUnmatched},
	{"a program writes over a reason", 3, (*run).overwrite},
	{"slurmd registers a GPU short", 1, (*run).registerShort},
	{"nodemend's clock steps", 2, (*run).stepClock},
	{damagedStore, 1, (*run).damageStore},
	{"a job starts", 3, func(r *run) { r.startJob(r.anyNode()) }},
	{"a job with GPUs starts", 2, func(r *run) { r.startTraining() }},
	{"a job's GPUs fail", 3, (*run).hitTraining},
	{"a GPU is slow, and no alert tells", 1, func(r *run) { r.breakNode(r.anyNode(), slowGPU) }},
	{"a job is queued", 2, func(r *run) {
		node := r.someNode()
		r.meet(noJobWhileHeld, r.oracle.nodes[node].hold != nil)
		r.happen("job-queued", "", node)
		r.after(r.between(10*time.Minute, time.Hour), func() { r.world.EndJobs(node) })
	}},
	{"a node dies", 1, func(r *run) { r.spell("dies", "boots", r.someNode()) }},
	{"a node will not boot", 1, func(r *run) { r.happen("will-not-boot", "", r.someNode()) }},
	{"a boot outlasts ResumeTimeout", 2, func(r *run) { r.world.SetBoot(r.someNode(), r.between(resumeTimeout, rebootTimeout+time.Minute)) }},
	{"slurmd stops", 1, func(r *run) { r.spell("slurmd-stops", "slurmd-starts", r.someNode()) }},
	{"ssh is away", 1, func(r *run) { r.spell("transport-away", "transport-back", r.someNode()) }},
	{"a node is powered down", 1, func(r *run) {
		node := r.someNode()
		r.oracle.leaves(node)
		r.spell("powered-down", "powered-up", node)
	}},
	{"a node leaves Slurm", 1, func(r *run) {
		node := r.someNode()
		r.oracle.leaves(node)
		r.spell("removed", "added", node)
	}},
	{"another machine takes a name", 1, func(r *run) { r.happen("swapped", "", r.someNode()) }},
	{"the cloud decides", 3, func(r *run) {
		r.happen(pick(r, "report-resolved", "report-resolved", "report-resolved", "report-repaired", "report-rejected", "report-throttled"), "", r.nodes...)
	}},
	{"the next host is no better", 1, func(r *run) { r.happen(pick(r, "next-hosts-bad", "keeps-its-host"), "", r.someNode()) }},
	{"slurmctld crashes", 1, (*run).crashSlurmctld},
	{"Slurm is away", 1, func(r *run) { r.spell("slurm-away", "slurm-back") }},
	{"the cloud is away", 1, func(r *run) { r.spell("cloud-away", "cloud-back") }},
	{"NATS is away", 1, func(r *run) {
		r.disk.awayUntil = later(r.disk.awayUntil, r.now.Add(r.outage()))
		r.note("", "NATS is away for %s", r.disk.awayUntil.Sub(r.now))
		r.oracle.disturbUntil(r.disk.awayUntil)
		r.oracle.judgeOutage(r.holder, outageShown, "nats")
		r.at(r.disk.awayUntil, func() { r.holder.runner.Wake() })
	}},
	{"a crash", 2, func(r *run) { crash(r.holder) }},
	{"a freeze", 1, func(r *run) { freeze(r.holder) }},
	{"a cut", 1, func(r *run) { cutOff(r.holder) }},
	{"a restart in the other mode", 1, func(r *run) {
		r.enforce = !r.enforce
		crash(r.holder)
	}},
	{"a reload", 2, func(r *run) { r.reload(pick(r, loadPolicies()...)) }},
	{"a reload while a repair waits for a job", 1, func(r *run) {
		node := r.anyNode()
		r.startJob(node)
		r.fire(overheated, 0, node)
		r.after(time.Minute, func() { r.reload(loadPolicies()[1]) })
	}},
	{"a policy does not load", 1, func(r *run) {
		if c := r.holder.controller; c != nil {
			before := c.Status().Revision
			_, err := c.Reload(context.Background())
			after := c.Status()
			r.meet(lastGoodPolicy, true)
			r.check(lastGoodPolicy, "", err != nil && after.Revision == before && after.PolicyError != "", "status shows %s", after.Revision)
		}
	}},
	{"a person meddles in Slurm", 3, func(r *run) { r.meddle(r.someNode()) }},
	{"an operator gives an order", 3, (*run).orderAtRandom},
	{"an operator orders work on many nodes", 1, (*run).orderMany},
	{"an operator starts a campaign", 2, (*run).orderCampaign},
	{"an operator plans a maintenance", 2, (*run).orderWindow},
	{"the cloud announces a maintenance", 2, (*run).announceWindow},
	{"an operator answers", 3, func(r *run) { r.answer(false) }},
	{"a pause", 1, (*run).pause},
	{"a silence", 1, (*run).silence},
}

func (r *run) startJob(node string) {
	if view, reserved, _ := r.world.Node(node); view.Available() && !reserved {
		r.note(node, "a job starts")
		r.world.StartJob(node, r.between(time.Minute, 40*time.Minute))
	}
}

func (r *run) reload(p *policy) {
	r.note("", "the policy is now %s", p.name)
	r.policy = p
	r.oracle.mayRun(p)
	r.holder.send(core.Reload{Policy: p.Policy}, func() { r.oracle.runs(p) })
}

func (r *run) failRack() {
	nodes, lasts := r.nodes[:rackSize], r.between(5*time.Minute, 30*time.Minute)
	untouched := !slices.ContainsFunc(nodes, r.oracle.hasHistory)
	for _, node := range nodes {
		r.world.Script(node, portDown.check, sim.Script{Verdict: step.Fail})
	}
	episodes := r.fire(portDown, lasts, nodes...)
	for _, e := range episodes {
		e.shared = untouched
	}
	r.after(lasts, func() {
		r.note("", "the rack is mended")
		for _, e := range episodes {
			r.meet(oneCause, e.shared && r.oracle.nodes[e.node].failedAt.After(e.start))
			e.shared = false
			r.world.Script(e.node, portDown.check, sim.Script{})
		}
	})
}

func (r *run) fillFilesystem() {
	if r.filesystemFull {
		return
	}
	lasts := r.between(2*time.Minute, 20*time.Minute)
	r.filesystemFull = true
	r.happen("filesystem-full", "")
	episodes := r.fire(staleMount, lasts, r.nodes[r.random.IntN(len(r.nodes)):]...)
	for _, e := range episodes {
		e.shared = true
	}
	r.after(lasts, func() {
		r.filesystemFull = false
		r.happen("filesystem-freed", "")
		for _, e := range episodes {
			e.shared = false
		}
	})
}

// followReboot has the link go down with a reboot and train again, and the clock step in the middle of it.
func (r *run) followReboot(node string) {
	if r.strikes(stepInReboot, 0.2) {
		r.after(bootLength/2, r.stepClock)
	}
	if r.strikes(ownAlert, 0.5) {
		r.after(time.Second, func() { r.fire(portDown, bootLength+time.Minute, node)[0].setOff = true })
	}
}

// faultNames lists all that a seed can have.
func faultNames() []string {
	names := slices.Concat(strikingFaults, trapNames)
	for _, f := range faults {
		names = append(names, f.name)
	}
	return names
}

// planFaults gives each seed only some of the kinds, so that some seeds get far with a repair.
func (r *run) planFaults() {
	share := pick(r, 0.2, 0.4, 0.8)
	for _, name := range faultNames() {
		r.enabled[name] = r.random.Float64() < share
	}
	if r.strikes(skewedSlurm, 1) {
		r.slurmAhead = pick[time.Duration](r, -1, 1) * r.between(5*time.Second, pick(r, time.Minute, time.Hour))
	}
	var hat []fault
	for i, f := range faults {
		if i == 0 || r.enabled[f.name] {
			hat = append(hat, slices.Repeat([]fault{f}, f.weight)...)
		}
	}
	if r.kube != nil {
		for _, f := range kubernetesFaults {
			hat = append(hat, slices.Repeat([]fault{f}, f.weight)...)
		}
	}
	for range len(hat)/2 + 4 {
		f := pick(r, hat...)
		r.after(r.between(time.Second, troubleLasts), func() {
			r.met.add(f.name)
			f.do(r)
		})
	}
}

func nodeName(i int) string { return fmt.Sprintf("gpu-%d", i+1) }
