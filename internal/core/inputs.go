package core

import (
	"github.com/nodemend/nodemend/internal/cluster/metrics"
	"github.com/nodemend/nodemend/rules"
)

// Input is one thing that happened, such as a Delivery, Poll, Answer or Order.
type Input interface{ applyTo(c *Core) }

// Reload replaces the policy. Open faults keep their playbooks; the gate and limits change at once.
type Reload struct{ Policy *rules.Policy }

func (r Reload) applyTo(c *Core) {
	if r.Policy.Revision == c.policy.Revision {
		return
	}
	c.policy = r.Policy
	c.limits.SetPolicy(r.Policy)
	clear(c.polls.othersDrains) // a rule may now adopt them
	c.out.WantPoll = true
	c.eachOpen(func(inc *incident) {
		if inc.observed && c.settings.Enforce {
			c.decideAfresh(inc, "the policy changed")
		}
		c.touch(inc)
	})
}

// Metrics is the latest readings of Slurm's metrics. It should come after a reading that failed
// too, since that is when the gate learns that a metric has gone stale.
type Metrics struct{ metrics.Latest }

func (m Metrics) applyTo(c *Core) { c.gate.RetryIf(c.nodes.Metrics.Take(m.Latest, c.policy)) }

// Receivers are Alertmanager's names for this nodemend. The core only stores them.
type Receivers []string

func (r Receivers) applyTo(c *Core) {
	c.notes.Receivers = r
	c.saveNotes()
}

// HistoryQuery asks for the history of a node, a physical host or a device. A Reply answers it.
type HistoryQuery struct{ Name string }

func (q HistoryQuery) applyTo(c *Core) {
	c.out.Replies = append(c.out.Replies, Reply{History: c.nodes.RecordOf(q.Name)})
}
