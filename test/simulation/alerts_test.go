package simulation

import (
	"fmt"
	"slices"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/sim"
	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/internal/store"
)

// defect is a way for a node to be broken: the alert that it raises, and the check that shows it.
type defect struct {
	alert, issue, playbook, check string
	labels                        map[string]string
	// latches: its end undoes nothing. unconfirmed: its playbook reboots with no check before that.
	latches, unconfirmed bool
	// cures are the actions of which one may mend it. With "", only another host does.
	cures []string
}

var (
	portDown   = &defect{alert: "IBPortDown", issue: "IB_port_down", playbook: "ib-port-down", check: step.IBLinks, cures: []string{step.IBLinkUp, step.Reboot, ""}}
	unhealthy  = &defect{alert: "NodeUnhealthy", issue: "health_check_failed", playbook: "general", check: step.Health, cures: []string{step.Reboot, step.Reboot, ""}}
	fallenGPU  = &defect{alert: "GPUXidError", issue: "XID79", playbook: "replace", check: step.Xids, labels: map[string]string{"xid": "79"}, latches: true, cures: []string{""}}
	stuckGPU   = &defect{alert: "GPUXidError", issue: "XID119", playbook: "gpu-reset", check: step.Xids, labels: map[string]string{"xid": "119"}, latches: true, cures: []string{gpuReset, gpuReset, step.Reboot, ""}}
	overheated = &defect{alert: "GPUThermalFailure", issue: "thermal_failure", playbook: "thermal", check: step.Thermal, unconfirmed: true, cures: []string{step.Reboot, ""}}
	slowGPU    = &defect{alert: "GPUPerformanceDegraded", issue: "GPU_degraded", playbook: "gpu-degraded", check: step.GEMM, cures: []string{step.Reboot, ""}}
	slowLink   = &defect{alert: "NCCLBadNode", issue: "NCCL_low", playbook: "nccl-node", check: step.NCCL, latches: true, cures: []string{step.Reboot, ""}}
	staleMount = &defect{alert: "StorageUnhealthy", issue: "storage_unhealthy", playbook: "storage", check: step.CheckStorage, labels: map[string]string{"mountpoint": mountpoint}, cures: []string{step.Remount, step.Reboot}}
	// A site's rule gives this one the general playbook, and none of its checks can see it.
	brokenRAID = &defect{alert: "RAIDDegraded", issue: "RAID_degraded", playbook: "general"}

	defects = []*defect{portDown, unhealthy, fallenGPU, stuckGPU, overheated, slowGPU, slowLink, staleMount}
)

const (
	// slowRack is the alert that is about a whole rack.
	slowRack     = "NCCLBandwidthLow"
	rackPlaybook = "rack"
	gpuReset     = "gpu-reset"
)

// episode is one alert, from its start to its end.
type episode struct {
	*defect
	node, host string
	start      time.Time
	// twin is the same alert as another Prometheus server began it, a little earlier.
	twin *episode
	// setOff: nodemend's own reboot raised it. found: one of its tests did, or a poll.
	setOff, found bool
	// foundBy is the call of that test.
	foundBy string
	// ofSlurm: it is a reason that a poll has shown. Whether that is a fault depends on the policy.
	ofSlurm bool
	// shared: the rack or the filesystem is to blame, and nobody has touched the node.
	shared bool

	// readAt and endReadAt are when a commit took its start, and then its end, off the stream.
	// earlyEndAt is set instead if the end came while no start had taken effect.
	readAt, endReadAt, earlyEndAt time.Time
	// endTakenAt is the start of the turn that read its end, which a freeze can put long before the commit.
	endTakenAt time.Time
	// heardAt is when its start was last read.
	heardAt time.Time
	// readObserving: its start was read in observe mode. observed: it latches, and had ended in that mode.
	readObserving, observed bool
	// mayRequeue: a policy that requeues could have been running when it was read.
	mayRequeue bool
	// adrift: its node was absent before a hold had it, so nodemend may have dropped it until it is sent again.
	adrift bool
	// optional: nodemend may take it for one that it has dealt with, so it is a ground and no duty.
	optional bool
	// lost: a damaged store may have lost how its incident ended.
	lost bool
	// usedFor is the reboot that it has been the ground for.
	usedFor alertUse

	// spent: a hold of the node has dealt with it, and ended at spentAt.
	spent   bool
	spentAt time.Time
	// lateForResume: a person ended that hold, and it may have come after seenHeldAt, the last sight of the drain.
	lateForResume bool
	seenHeldAt    time.Time
	// closedAt and outcome are of its incident. shown: an incident that listed its fault has ended since it began.
	closedAt time.Time
	outcome  string
	shown    bool
	// closedObserving: that incident only observed.
	closedObserving bool
}

// open reports whether nodemend has read it, and not finished with it.
func (e *episode) open() bool { return !e.readAt.IsZero() && !e.spent && e.closedAt.IsZero() }

func (e *episode) endedBeforeRead() bool { return !e.latches && !e.earlyEndAt.IsZero() }

func (e *episode) firing() bool { return e.endReadAt.IsZero() && e.earlyEndAt.IsZero() }

func (e *episode) endedBefore(t time.Time) bool {
	return !e.latches && !e.endReadAt.IsZero() && e.endReadAt.Before(t)
}

// event has the time of the alert's start, or of its end.
func (e *episode) event(status bus.Status, at time.Time) bus.Event {
	labels := map[string]string{"instance": e.node + ".cluster.internal:9400"}
	for name, value := range e.labels {
		labels[name] = value
	}
	return bus.Event{At: at, Name: e.alert, Status: status, Labels: labels}
}

func (r *run) breakNode(node string, d *defect) {
	script := sim.Script{Verdict: step.Fail, Until: pick(r, d.cures...)}
	switch r.random.IntN(8) {
	case 0, 1:
		script = sim.Script{} // a false alarm
	case 2:
		script.Verdict = step.Unknown
	}
	r.note(node, "%s gives %q until %q", d.check, script.Verdict, script.Until)
	r.world.Script(node, d.check, script)
}

// fire raises the alert on the nodes, as one group. It resolves after a while, unless that is 0.
func (r *run) fire(d *defect, lasts time.Duration, nodes ...string) (episodes []*episode) {
	var starts, ends []bus.Event
	for _, node := range nodes {
		e := &episode{defect: d, node: node, start: r.now.Truncate(time.Millisecond), host: r.world.Truth(node).Host}
		r.oracle.raised(e)
		episodes, starts, ends = append(episodes, e), append(starts, e.event(bus.Firing, e.start)), append(ends, e.event(bus.Resolved, e.start.Add(lasts)))
	}
	r.post(starts...)
	switch {
	case lasts > 0:
		r.after(lasts, func() { r.post(ends...) })
	case r.strikes(secondServer, 0.5):
		r.fireTwins(episodes)
	case r.strikes(repeatedAlert, 0.5):
		r.after(r.between(5*time.Minute, 40*time.Minute), func() {
			// Alertmanager has only one alert with these labels.
			if !slices.ContainsFunc(episodes, r.oracle.hasSuccessor) {
				r.deliver(starts)
			}
		})
	}
	return episodes
}

// fireTwins is a second Prometheus server, whose start Alertmanager passes on only after its own restart.
func (r *run) fireTwins(episodes []*episode) {
	lag := r.between(time.Second, 30*time.Second).Truncate(time.Millisecond)
	r.after(r.between(time.Minute, 40*time.Minute), func() {
		for _, first := range episodes {
			if !r.oracle.hasSuccessor(first) {
				e := &episode{defect: first.defect, node: first.node, start: first.start.Add(lag), host: first.host, twin: first, optional: true}
				r.oracle.raised(e)
				r.deliver([]bus.Event{e.event(bus.Firing, e.start)})
			}
		}
	})
}

// unmatchedAlert is one that no rule knows.
type unmatchedAlert struct {
	name, serial string
	readAt       time.Time
	ended        bool
}

func (u *unmatchedAlert) read(event bus.Event, now time.Time) {
	switch {
	case event.Labels["serial"] != u.serial:
	case event.Status == bus.Resolved:
		u.ended = true
	case u.readAt.IsZero():
		u.readAt = now
	}
}

func (r *run) fireUnmatched() {
	u := &unmatchedAlert{name: pick(r, "GPUXidEror", "FanSpeedLow"), serial: fmt.Sprint(r.steps)}
	r.oracle.unmatched = append(r.oracle.unmatched, u)
	start := bus.Event{At: r.now, Name: u.name, Status: bus.Firing, Node: r.anyNode(), Labels: map[string]string{"serial": u.serial}}
	r.post(start)
	if lasts := r.alertLength(); lasts > 0 {
		end := start
		end.Status, end.At = bus.Resolved, r.now.Add(lasts)
		r.after(lasts, func() { r.post(end) })
	}
}

func (r *run) post(events ...bus.Event) {
	var delay time.Duration
	if r.strikes(lateEvent, 0.15) {
		delay = r.between(time.Second, 3*time.Minute)
	}
	r.after(delay, func() { r.deliver(events) })
	if r.strikes(duplicateEvent, 0.3) {
		r.after(r.between(0, 3*time.Minute), func() { r.deliver(events) })
	}
}

// deliver is a webhook, which its sender repeats until it is acknowledged.
func (r *run) deliver(events []bus.Event) {
	if r.disk.awayUntil.After(r.now) {
		r.at(r.disk.awayUntil, func() { r.deliver(events) })
		return
	}
	r.disk.events = append(r.disk.events, store.Delivery{Sequence: uint64(len(r.disk.events) + 1), Source: "alertmanager", ReceivedAt: r.now, Events: events})
	r.holder.runner.Wake()
}
