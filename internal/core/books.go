package core

import (
	"slices"
	"time"

	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/rules"
)

// use is one action, as the limits count it. Incidents store their uses, so limits outlive a restart.
type use struct {
	Action string    `json:"action"`
	At     time.Time `json:"at"`
	// Free is the drain of a node that was out already.
	Free bool `json:"free,omitempty"`
	// Planned is an order's action on a healthy node, which no fault's limit counts.
	Planned bool `json:"planned,omitempty"`
}

// grant is the gate's leave for one action, and is always the incident's last use. It counts from
// the decision, so that two incidents never get the same room.
type grant struct {
	Action string `json:"action"`
	// Used is set once the action may have happened. Until then the room can be given back.
	Used     bool `json:"used,omitempty"`
	Reserved bool `json:"reserved,omitempty"`
}

// books holds the counts that the gate sees.
type books struct {
	// tallies is for the whole cluster (""), and for each part.
	tallies map[string]tally
	// uses holds sorted times, for the whole cluster (key "") and for each incident's key.
	uses map[useKey][]time.Time
	// base is set in scratch books. It has the uses of the keys that they have not changed.
	base *books
}

type tally struct {
	outOfService, rebooting, borrowed int
	// claimed counts the held nodes that Slurm still shows as available.
	claimed int
	// planned and plannedReboots are for orders, and no part of outOfService and rebooting.
	planned, plannedReboots int
	// healthy counts the nodes that would be available but for an order or a test.
	healthy int
}

// withPlanned is the tally as planned work sees it.
func (t tally) withPlanned() tally {
	t.outOfService += t.planned
	t.rebooting += t.plannedReboots
	return t
}

type useKey struct {
	action, key string
	planned     bool
}

// standing is one incident's share of the books.
type standing struct {
	books *books
	parts []string
	tally
}

func newBooks() *books { return &books{tallies: map[string]tally{}, uses: map[useKey][]time.Time{}} }

func (c *Core) booksOf(inc *incident) *books {
	if inc.Observed {
		return c.observed
	}
	return c.enforced
}

// partsOf names the partitions and the rack of a node.
func (c *Core) partsOf(node string) []string {
	var parts []string
	for _, partition := range c.fleet.nodes[node].Partitions {
		parts = append(parts, rules.PartPartition+partition)
	}
	if rack := c.rackOf(node); rack != "" {
		parts = append(parts, rules.PartRack+rack)
	}
	return parts
}

// heldForFault reports whether the node is held for more than a test. An order counts as a fault here.
func (inc *incident) heldForFault() bool {
	return (inc.Hold != nil && !inc.Hold.Lent) || (inc.Claim != nil && inc.Claim.Fault)
}

// book brings the counts up to date with the incident.
func (c *Core) book(inc *incident) {
	var now standing
	if (inc.Hold != nil || inc.Claim != nil) && inc.view.ClosedAt.IsZero() && inc.isNode() && !c.isGone(inc) {
		now = standing{books: c.booksOf(inc), parts: c.partsOf(inc.view.Node), tally: c.shareOf(inc)}
	}
	was := inc.booked
	if now.outOfService < was.outOfService || now.rebooting < was.rebooting || now.borrowed < was.borrowed ||
		now.planned < was.planned || now.plannedReboots < was.plannedReboots || now.healthy > was.healthy {
		c.gate.stirred = true
	}
	was.post(-1)
	now.post(1)
	inc.booked = now
}

// isGone reports whether Slurm no longer has the node. A pod can be missing while its host reboots.
func (c *Core) isGone(inc *incident) bool {
	_, present := c.fleet.nodes[inc.view.Node]
	podReboots := inc.Hold != nil && inc.Hold.Host != "" && inc.rebootUnderWay()
	return c.Ready() && !present && !podReboots
}

// shareOf counts the node of an incident that holds it.
func (c *Core) shareOf(inc *incident) tally {
	node := c.fleet.nodes[inc.view.Node]
	t := tally{claimed: oneIf(node.Available())}
	held := oneIf(inc.view.Report == "")
	rebooting := oneIf(inc.Grant != nil && c.isReboot(inc.Grant.Action))
	// A node that is out for another cause would not be available without the hold either.
	usable := oneIf(!node.Off && !node.Maintenance && !node.TakenBySomeone())
	switch {
	case !inc.heldForFault():
		t.borrowed, t.healthy = 1, usable
	case inc.planned():
		t.planned, t.plannedReboots = held, rebooting
		t.healthy = held * usable * oneIf(!inc.wasOut())
	default:
		t.outOfService, t.rebooting = held, rebooting
	}
	return t
}

func (s standing) post(sign int) {
	if s.books == nil {
		return
	}
	for _, part := range append([]string{""}, s.parts...) {
		t := s.books.tallies[part]
		t.outOfService += sign * s.outOfService
		t.rebooting += sign * s.rebooting
		t.borrowed += sign * s.borrowed
		t.claimed += sign * s.claimed
		t.planned += sign * s.planned
		t.plannedReboots += sign * s.plannedReboots
		t.healthy += sign * s.healthy
		s.books.tallies[part] = t
	}
}

func (u use) keys(incidentKey string) []useKey {
	own := useKey{u.Action, incidentKey, u.Planned}
	if u.Free {
		return []useKey{own}
	}
	return []useKey{own, {u.Action, "", u.Planned}}
}

// times returns a list that the caller may change without touching the base.
func (b *books) times(key useKey) []time.Time {
	if times, own := b.uses[key]; own || b.base == nil {
		return times
	}
	return slices.Clone(b.base.uses[key])
}

func (b *books) add(incidentKey string, u use) {
	for _, key := range u.keys(incidentKey) {
		times := after(b.times(key), u.At.Add(-rules.LongestWindow))
		i, _ := slices.BinarySearchFunc(times, u.At, time.Time.Compare)
		b.uses[key] = slices.Insert(times, i, u.At)
	}
}

func (b *books) remove(incidentKey string, u use) {
	for _, key := range u.keys(incidentKey) {
		if i, found := slices.BinarySearchFunc(b.uses[key], u.At, time.Time.Compare); found {
			b.uses[key] = slices.Delete(b.uses[key], i, i+1)
		}
	}
}

// after returns the sorted times that are later than moment.
func after(times []time.Time, moment time.Time) []time.Time {
	i, _ := slices.BinarySearchFunc(times, moment.Add(1), time.Time.Compare)
	return times[i:]
}

// usage counts an action under an incident's key, or for the whole cluster under "".
func (b *books) usage(action, key string, withPlanned bool, now time.Time, window time.Duration) rules.Usage {
	from := now.Add(-window)
	var used int
	var oldest time.Time
	count := func(planned bool) {
		if times := after(b.times(useKey{action, key, planned}), from); len(times) > 0 {
			used += len(times)
			oldest = earliest(oldest, times[0])
		}
	}
	count(false)
	if withPlanned {
		count(true)
	}
	if used == 0 {
		return rules.Usage{}
	}
	return rules.Usage{Used: used, FreesIn: int((oldest.Sub(from) + time.Second - 1) / time.Second)}
}

// useOf is the action as the incident would take it now. A report says that the hardware is faulty,
// so none is planned work.
func (c *Core) useOf(inc *incident, action string) use {
	return use{Action: action, At: c.now, Free: action == step.Drain && c.isOut(inc), Planned: action != step.Replace && inc.planned()}
}

func (c *Core) charge(inc *incident, action string) {
	u := c.useOf(inc, action)
	inc.Uses = append(inc.Uses, u)
	c.booksOf(inc).add(inc.Key, u)
	c.save(inc)
}

// spend moves the granted use to now, since a window must count from the action and not its leave.
func (c *Core) spend(inc *incident) {
	if inc.Grant == nil {
		return
	}
	last := c.chargeNow(inc)
	if !inc.Grant.Used && isRemedy(last.Action) {
		c.noteRepair(inc, last.Action)
	}
	inc.Grant.Used = true
	if inc.Approved == last.Action {
		inc.Approved = ""
	}
	inc.noteOrderBegun(last.Action)
	c.save(inc)
}

func (c *Core) chargeNow(inc *incident) use {
	last := &inc.Uses[len(inc.Uses)-1]
	c.booksOf(inc).remove(inc.Key, *last)
	last.At = c.now
	c.booksOf(inc).add(inc.Key, *last)
	c.save(inc)
	return *last
}

// keepCharged keeps an action that is in doubt inside its limit's window. It will be sent again
// without the gate, however long an outage or a pause holds it up.
func (c *Core) keepCharged(inc *incident) {
	if cl := inc.Call; cl == nil || inc.Grant == nil || !cl.granted() || cl.Progress != step.Maybe {
		return
	}
	var window time.Duration
	switch inc.Grant.Action {
	case step.Drain:
		window = c.policy.Limits.For(c.fleet.poweredUp, nil).Drain.Window()
	case step.Replace:
		window = c.policy.Limits.For(c.fleet.poweredUp, nil).Replace.Window()
	}
	// With a window of seconds, storing a storm's incidents that often would leave no time to drain them.
	every := max(window/2, 30*time.Second)
	if window > 0 && c.reached(inc, inc.Uses[len(inc.Uses)-1].At.Add(every)) {
		c.reached(inc, c.chargeNow(inc).At.Add(every))
	}
}

// dropGrant ends the grant, and gives its room back if the action never happened.
func (c *Core) dropGrant(inc *incident) {
	if inc.Hold != nil && !inc.Hold.Drained {
		inc.Hold, inc.view.DrainReason = nil, ""
		c.save(inc)
	}
	if inc.Grant == nil {
		return
	}
	if last := len(inc.Uses) - 1; !inc.Grant.Used {
		c.booksOf(inc).remove(inc.Key, inc.Uses[last])
		inc.Uses = inc.Uses[:last]
		c.gate.stirred = true
	}
	inc.Grant = nil
	c.save(inc)
}

// isOut reports whether the node is out of service already, and would stay so without the drain.
func (c *Core) isOut(inc *incident) bool {
	if inc.Hold != nil && inc.Hold.Lent {
		return inc.lead().sure()
	}
	node := c.fleet.nodes[inc.view.Node]
	return inc.Hold == nil && (node.Down || node.Drain || node.Fail)
}
