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
	outOfService, rebooting int
	// claimed counts, by partition, the held nodes that Slurm still shows as available.
	claimed map[string]int
	// uses holds sorted times, for the whole cluster (node "") and for each node.
	uses map[useKey][]time.Time
}

type useKey struct{ action, node string }

// standing is one incident's share of the books.
type standing struct {
	books                   *books
	outOfService, rebooting int
	claimed                 []string
}

func newBooks() *books { return &books{claimed: map[string]int{}, uses: map[useKey][]time.Time{}} }

func (c *Core) booksOf(inc *incident) *books {
	if inc.Observed {
		return c.observed
	}
	return c.enforced
}

// book brings the counts up to date with the incident.
func (c *Core) book(inc *incident) {
	now := standing{books: c.booksOf(inc)}
	if inc.Hold != nil && inc.view.ClosedAt.IsZero() {
		if inc.view.Report == "" {
			now.outOfService = 1
		}
		if node := c.fleet.nodes[inc.view.Node]; node.Available() {
			now.claimed = node.Partitions
		}
	}
	if inc.Grant != nil && inc.Grant.Action == step.Reboot {
		now.rebooting = 1
	}
	was := inc.booked
	if now.outOfService < was.outOfService || now.rebooting < was.rebooting || len(now.claimed) < len(was.claimed) {
		c.gate.stirred = true
	}
	was.post(-1)
	now.post(1)
	inc.booked = now
}

func (s standing) post(sign int) {
	if s.books == nil {
		return
	}
	s.books.outOfService += sign * s.outOfService
	s.books.rebooting += sign * s.rebooting
	for _, partition := range s.claimed {
		s.books.claimed[partition] += sign
	}
}

func (b *books) add(node string, u use) {
	if u.Free {
		return
	}
	for _, key := range []useKey{{u.Action, ""}, {u.Action, node}} {
		times := after(b.uses[key], u.At.Add(-rules.LongestWindow))
		i, _ := slices.BinarySearchFunc(times, u.At, time.Time.Compare)
		b.uses[key] = slices.Insert(times, i, u.At)
	}
}

func (b *books) remove(node string, u use) {
	for _, key := range []useKey{{u.Action, ""}, {u.Action, node}} {
		if i, found := slices.BinarySearchFunc(b.uses[key], u.At, time.Time.Compare); found && !u.Free {
			b.uses[key] = slices.Delete(b.uses[key], i, i+1)
		}
	}
}

// after returns the sorted times that are later than moment.
func after(times []time.Time, moment time.Time) []time.Time {
	i, _ := slices.BinarySearchFunc(times, moment.Add(1), time.Time.Compare)
	return times[i:]
}

func (b *books) usage(key useKey, now time.Time, window time.Duration) rules.Usage {
	times := after(b.uses[key], now.Add(-window))
	if len(times) == 0 {
		return rules.Usage{}
	}
	freesIn := times[0].Add(window).Sub(now)
	return rules.Usage{Used: len(times), FreesIn: int((freesIn + time.Second - 1) / time.Second)}
}

func (c *Core) charge(inc *incident, action string) {
	u := use{Action: action, At: c.now, Free: action == step.Drain && c.fleet.nodes[inc.view.Node].Down}
	inc.Uses = append(inc.Uses, u)
	c.booksOf(inc).add(inc.view.Node, u)
	c.save(inc)
}

// spend moves the granted use to now, since a window must count from the action and not its leave.
func (c *Core) spend(inc *incident) {
	if inc.Grant == nil {
		return
	}
	last := &inc.Uses[len(inc.Uses)-1]
	c.booksOf(inc).remove(inc.view.Node, *last)
	last.At = c.now
	c.booksOf(inc).add(inc.view.Node, *last)
	inc.Grant.Used, inc.Approved = true, ""
	c.save(inc)
}

// dropGrant ends the grant, and gives its room back if the action never happened.
func (c *Core) dropGrant(inc *incident) {
	if inc.Grant == nil {
		return
	}
	if last := len(inc.Uses) - 1; !inc.Grant.Used {
		c.booksOf(inc).remove(inc.view.Node, inc.Uses[last])
		inc.Uses = inc.Uses[:last]
		c.gate.stirred = true
	}
	if inc.Hold != nil && !inc.Hold.Drained {
		inc.Hold, inc.view.DrainReason = nil, ""
	}
	inc.Grant = nil
	c.save(inc)
}

// question puts together what the gate sees.
func (c *Core) question(inc *incident, action string) rules.Question {
	b, node, lead := c.booksOf(inc), c.fleet.nodes[inc.view.Node], inc.lead()
	sizes, available := map[string]int{}, map[string]int{}
	for _, partition := range node.Partitions {
		sizes[partition] = c.fleet.size[partition]
		available[partition] = c.fleet.available[partition] - b.claimed[partition]
	}
	limits := c.policy.Limits.For(c.fleet.poweredUp, sizes)
	return rules.Question{
		Now: c.now.UnixNano(), Action: action, Limits: limits,
		Incident: rules.GateIncident{
			ID: inc.view.ID, Issue: lead.Issue, Playbook: lead.Playbook, Rank: lead.Plan.Rank,
			Labels: lead.Labels, Observed: inc.Observed,
		},
		Node: rules.GateNode{Name: node.Name, Partitions: node.Partitions, Out: node.Down},
		Counts: rules.Counts{
			Nodes: c.fleet.poweredUp, OutOfService: b.outOfService, Available: available, Rebooting: b.rebooting,
			Drains:   b.usage(useKey{step.Drain, ""}, c.now, limits.Drain.Window()),
			Replaces: b.usage(useKey{step.Replace, ""}, c.now, limits.Replace.Window()),
			OnNode:   c.usesOnNode(inc, action, limits),
		},
	}
}

func (c *Core) usesOnNode(inc *incident, action string, limits rules.Allowance) int {
	times := c.booksOf(inc).uses[useKey{action, inc.view.Node}]
	if action == step.Reboot {
		return len(after(times, c.now.Add(-limits.Reboot.Window())))
	}
	// A playbook's own attempts are its author's choice; it is coming back that shows a fix has not lasted.
	from := c.now.Add(-limits.Remedy.Window())
	count := len(after(times, from))
	for _, u := range inc.Uses {
		if u.Action == action && u.At.After(from) && !u.Free {
			count--
		}
	}
	return count
}
