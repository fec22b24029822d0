package simulation

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/nodemend/nodemend/internal/step"
)

// oracle keeps the world's own record: what was done to each node, by whom, and what each check answered.
// It never reads nodemend's counts or plans.
type oracle struct {
	r     *run
	nodes map[string]*ledger
	// asked is when the turn began that first sent each call.
	asked map[string]time.Time
	// orders has the id of the requeue behind each call that restarts a job, or "" if a fault is behind it.
	orders map[*step.Restart]string
	// drains and reports are those that count against a limit.
	drains, reports []time.Time
	// unseenDrains were undone before nodemend could read them back, so it takes them for never made.
	unseenDrains []time.Time
	// faultDrains has every drain that was sent for a fault, whatever came of it.
	faultDrains []sentDrain
	// acceptances keep an order that goes on in a second incident from counting twice.
	acceptances []string
	// unmatched are the alerts that no rule knows.
	unmatched []*unmatchedAlert
	// lossAt is set from damage to the store until a person unpauses. steppedAt is the clock's last step.
	lossAt, steppedAt time.Time
	everLost          bool
	// windowLeftAt is set while Slurm has a reservation for no maintenance. windowReservedAt is when one was last asked for.
	windowLeftAt, windowReservedAt time.Time
	// policies are those that could have been running, each until the next surely was.
	policies []tenure
	// rackAlerted: an alert about the whole rack has been read since rackClosedAt, when its last incident ended.
	rackAlerted  bool
	rackClosedAt time.Time
	// calmSince is when nodemend was last kept from its work, and crashedAt when one last ended.
	calmSince, crashedAt time.Time
	// movedAt is when a nodemend last took over from one on another machine.
	movedAt time.Time
	// restartSeenAt is the first poll after slurmctldStart.
	polledAt, slurmctldStart, restartSeenAt time.Time
}

// sentDrain is at when its call was let go, and then at when that was answered.
type sentDrain struct {
	call string
	at   time.Time
}

type tenure struct {
	*policy
	since, until time.Time
}

// ledger is the record of one node.
type ledger struct {
	name     string
	inRack   bool
	episodes []*episode
	// hold is nodemend's present one, and taken the last that a person ended.
	hold, taken *hold
	// changedAt is when a person, or power saving, last did something to it.
	changedAt, leftAt time.Time
	// absent, shownDown and shownReason are what the last poll showed.
	absent, shownDown bool
	absentAt          time.Time
	shownReason       string
	// overwrittenAt is a program's last drain.
	overwrittenAt time.Time
	// dismissedAt is the last cancel, which also takes an alert that fires on off the list.
	dismissedAt time.Time
	// available is what the last poll showed, or an undrain has made it since.
	available   bool
	availableAt time.Time

	// answers has each check's latest. failedAt and failedOn are of the latest failure of any.
	answers            map[string]answer
	failedAt, silentAt time.Time
	failedOn           string
	// downAt is the last time that it was seen not to run, and unknownAt that a check could not tell.
	downAt, checkedAt, unknownAt time.Time
	// checkSentAt is when a check was last sent to it, whatever came of that.
	checkSentAt time.Time
	// identifiedAs is the host that it last told nodemend of.
	identifiedAs string
	identifiedAt time.Time
	reboots      []time.Time

	// drainAsked: its open incident has sent a drain. unanswered is an action whose result is not stored yet.
	drainAsked bool
	// rackAskedAt is when its open incident first sent a drain for its rack.
	rackAskedAt time.Time
	unanswered  string
	// requeuedBy is the id of the requeue that an approval was last spent on.
	requeuedBy string

	// leftoverAt is set while Slurm has something of nodemend's with no hold, and roomAt while a limit that has room holds its drain back.
	leftoverAt, roomAt time.Time
	// releasedAt is when nodemend last removed its drain or its reservation, and returnedAt when its drain.
	releasedAt, returnedAt time.Time
	// reservationLostAt is set from a crash of slurmctld that may have lost its reservation until the next is made.
	reservedAt, reservationLostAt time.Time
	// forgotten: the store has lost records of it. forgiven are the rules that this has excused.
	forgotten      bool
	strayExemption bool
	forgiven       []rule

	windows []*window
	// echoedAt is the cloud's last notice of nodemend's own restart.
	echoedAt time.Time
	// switchedOffBy is the incident that last had the provider stop or restart it.
	switchedOffBy string

	idleTest     *idleTest
	idleFailures int

	orders      []*order
	everOrdered bool
	pausedAt    time.Time
	silence     silence
}

type silence struct{ from, storedAt, until time.Time }

type answer struct {
	at      time.Time
	verdict step.Verdict
	// failedAt is the latest time that the check failed.
	failedAt time.Time
}

// hold lasts from nodemend's drain to its undrain, or to a person's word in Slurm.
type hold struct {
	// call is the one that drained the node. It was sent at asked, and took effect at since.
	issue, call  string
	asked, since time.Time
	// planned: an order began it. uncounted: an approval took it past the limits.
	planned, uncounted bool
	// fromService: the node was in service before it.
	// returned: nodemend has ended it.
	fromService, returned bool
	// knownAt is when the drain's result was stored, and seenAt the last poll that showed it after that.
	knownAt, firstKnownAt, seenAt time.Time
	// missedAt is when the drain's own read-back found the node in service.
	missedAt time.Time
	// seenEarlierAt is the poll before that one. nodemend passes over a poll that a step's own look has overtaken.
	seenEarlierAt time.Time
	// savedAt is the first poll that showed it long after its write.
	savedAt time.Time
	// lostAt is set while Slurm does not show it. mayLapse: that is of a kind which lets a job start.
	lostAt, writtenAt time.Time
	mayLapse          bool
	// unseenCycle: it has been powered down, and no poll has shown that.
	// cycled: by the next poll it was up again.
	unseenCycle, cycled bool
	// blurred: Slurm or the cloud may have cleared it since the last poll, so a resume cannot be told from that.
	blurred bool
	// rebooting lasts until a poll has shown the drain after nodemend knew that the node was back.
	rebooting                         bool
	rebootAskedAt, rebootedAt, backAt time.Time
	remediedAt                        time.Time
	// remediedFor names the playbooks that its actions were sent for.
	remediedFor []string
	// rebootFor is the count that its latest reboot is in.
	rebootFor string
	// toMove: the cloud wants it off its host. moved: nodemend may have set about that.
	reported, reportOrdered, toMove, moved bool
	// reportedFor and reportedAt are of its latest report.
	reportedFor string
	reportedAt  time.Time
	// repaired: the cloud has said that it has mended the host, so a new failure is ground for a new report.
	repaired bool
	// rebootCall is that of its latest reboot, which may go on by a harder method.
	rebootCall string
	// cancelled: its incident has ended, and left the node as it was.
	cancelled, withRack, rackCancelled bool
	// withdrawn: a campaign has taken its order back, before any work.
	withdrawn bool
	// overPerson: it was written over a person's reason or resume that came after the look, and that a poll may have shown.
	overPerson bool
}

func (h *hold) forTest() bool { return strings.HasPrefix(h.issue, testIssue) }

// spare reports whether only a test or an order has asked for it.
func (h *hold) spare() bool { return (h.forTest() || h.planned) && !h.withRack }

func newOracle(r *run) *oracle {
	o := &oracle{r: r, nodes: map[string]*ledger{}, asked: map[string]time.Time{}, orders: map[*step.Restart]string{}}
	for i, name := range r.nodes {
		o.nodes[name] = &ledger{name: name, inRack: i < rackSize, answers: map[string]answer{}}
	}
	return o
}

func (o *oracle) disturb()                     { o.disturbUntil(o.r.now) }
func (o *oracle) disturbUntil(until time.Time) { o.calmSince = later(o.calmSince, until) }

// crashed allows for a move that was committed, and never sent.
func (o *oracle) crashed() {
	o.disturb()
	o.meetCrash()
	o.crashedAt = o.r.now
	for _, n := range o.nodes {
		if h := cmp.Or(n.hold, n.taken); h != nil && h.toMove {
			h.moved = true
		}
	}
}

func (o *oracle) mayRun(p *policy) { o.policies = append(o.policies, tenure{policy: p}) }

func (o *oracle) runs(p *policy) {
	for i := range o.policies {
		if t := &o.policies[i]; t.policy == p && t.until.IsZero() {
			t.since = o.r.now
			for j := range o.policies[:i] {
				if o.policies[j].until.IsZero() {
					o.policies[j].until = o.r.now
				}
			}
			return
		}
	}
}

// policiesSince lists those that can have decided anything since then.
func (o *oracle) policiesSince(since time.Time) []tenure {
	return slices.DeleteFunc(slices.Clone(o.policies), func(t tenure) bool { return !t.until.IsZero() && t.until.Before(since) })
}

func (o *oracle) limitsSince(since time.Time) limits {
	all := o.policiesSince(since)
	loosest := all[0].limits
	for _, t := range all {
		loosest = loosest.loosest(t.limits)
	}
	return loosest
}

func (o *oracle) dispatched(req step.Request, at time.Time) {
	if _, known := o.asked[req.ID]; !known && req.Acts() {
		o.asked[req.ID] = at
	}
	n := o.nodes[req.Node]
	if n == nil {
		return
	}
	reason := req.Incident.DrainReason
	if (req.Step == step.Drain || req.Step == step.Relabel) && !strings.HasPrefix(reason, testIssue) && (!isPlanned(reason) || len(req.Incident.Faults) > 1) {
		o.faultDrains = append(o.faultDrains, sentDrain{req.ID, o.r.now})
	}
	if req.Step == step.Drain && strings.HasPrefix(reason, rackIssue) {
		n.rackAskedAt = cmp.Or(n.rackAskedAt, at)
	}
	if !req.Action {
		n.checkSentAt = o.r.now
	}
	n.drainAsked = n.drainAsked || req.Step == step.Drain
	if h := cmp.Or(n.hold, n.taken); h != nil {
		h.moved = h.moved || req.Moves
		if req.Step == step.Reboot && req.Progress == step.NotYet {
			h.rebootAskedAt = at
		}
	}
}

// answered follows once a call's result is committed.
func (o *oracle) answered(req step.Request, began time.Time, result step.Result) {
	n := o.nodes[req.Node]
	o.foundIsStored(req, result)
	o.redateFaultDrain(req.ID)
	if n != nil && req.Step == step.Drain && (result.NoEffect || result.Verdict == step.Stale) {
		if h := cmp.Or(n.hold, n.taken); h != nil && h.call == req.ID {
			o.unseenDrains = append(o.unseenDrains, h.since)
			if truth := o.r.world.Truth(n.name); result.Verdict == step.Stale && !truth.Drain && !truth.Down {
				h.missedAt = o.r.now
			}
		}
	}
	if n == nil || n.hold == nil {
		return
	}
	n.unanswered = ""
	// A later step shows the same, where a crash came between the commit and this.
	switch h, drains := n.hold, req.Step == step.Drain || req.Step == step.Redrain; {
	case h.knownAt.IsZero() && (result.Verdict == step.Pass || !drains) && (drains || req.Incident.Drained) && req.Incident.ID != "" && !req.Incident.Observed && began.After(h.writtenAt.Add(-time.Second)):
		h.knownAt = o.r.now
		h.firstKnownAt = cmp.Or(h.firstKnownAt, o.r.now)
	case h.rebooting && h.backAt.IsZero() && req.Step == step.Reboot && result.Verdict == step.Pass:
		h.backAt = o.r.now
	}
}

func (o *oracle) redateFaultDrain(call string) {
	for i, sent := range slices.Backward(o.faultDrains) {
		if sent.call == call {
			o.faultDrains[i].at = o.r.now
			return
		}
	}
}

// told takes in what a node or the cloud really answered.
func (o *oracle) told(req step.Request, result step.Result) {
	n := o.nodes[req.Node]
	switch {
	case n != nil && n.hold != nil && result.Wants == step.Deallocate:
		n.hold.toMove = true
	case n != nil && n.hold != nil && result.Repaired:
		n.hold.repaired = true
	case n == nil || req.Action || req.Stop:
	case result.Unreachable:
		if !o.r.world.Truth(n.name).Slurmd {
			n.silentAt = o.r.now
		}
	case result.Identity != nil:
		n.identifiedAs, n.identifiedAt = result.Identity.PhysicalHost, o.r.now
	case result.Verdict != step.Again:
		check := req.Step
		if check == step.Mounts {
			check = step.CheckStorage
		}
		for _, name := range append([]string{req.Node}, req.Peers...) {
			n := o.nodes[name]
			// A slow run takes nothing back from a partner that has passed its own.
			// Nor does a filesystem's question to one of its clients.
			if result.Verdict == step.Pass || (len(req.Peers) == 0 && check != step.CheckStorage) || req.Incident.Node == name {
				a := answer{o.r.now, result.Verdict, n.answers[check].failedAt}
				if result.Verdict == step.Fail {
					a.failedAt = o.r.now
				}
				n.answers[check] = a
			}
			n.checkedAt = o.r.now
			switch result.Verdict {
			case step.Fail:
				n.failedAt, n.failedOn = o.r.now, o.r.world.Truth(name).Host
			case step.Unknown:
				n.unknownAt = o.r.now
			}
			if result.Verdict != step.Pass {
				o.r.note(name, "%s answers %s", check, result.Verdict)
			}
		}
	}
}

func (o *oracle) hasHistory(node string) bool {
	n := o.nodes[node]
	return len(n.episodes) > 0 || n.everOrdered || !n.changedAt.IsZero() || o.rackAlerted || n.hold != nil
}

func (o *oracle) paused(nodes []string) {
	for _, name := range nodes {
		if n := o.nodes[name]; n.pausedAt.IsZero() {
			n.pausedAt = o.r.now
		}
	}
}

func (o *oracle) unpaused() {
	for _, n := range o.nodes {
		n.pausedAt = time.Time{}
	}
}

func (o *oracle) silenced(node string, from, until time.Time) {
	o.nodes[node].silence = silence{from, o.r.now, until}
}
