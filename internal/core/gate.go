package core

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/rules"
)

// defaultRetry is when a refused action is decided again if the gate names no time.
const defaultRetry = time.Minute

// gate holds the actions that await a decision.
//
// Those that wait on one limit share a queue, and only its head is asked about again: the rest
// cannot pass while the head cannot. That keeps a freed slot cheap with 10,000 waiting.
type gate struct {
	asking []*petition
	queues map[queueKey]*queue
	// stirred: room may have been freed since the queues were last tried.
	stirred bool
}

// queueKey has no limit for the refusals that name none. All of those are tried again.
type queueKey struct {
	limit    string
	observed bool
}

type queue struct {
	waiting []*petition // worst first
	retryAt time.Time
}

type petition struct {
	inc     *incident
	action  string
	rank    int
	planned bool
	ticket  int
	// head is the queue whose next petition gets a turn if this one leaves it.
	head *queue
}

// decided is the last decision on an incident, so that repeating it adds nothing to the timeline.
type decided struct {
	Action  string        `json:"action,omitempty"`
	Verdict rules.Verdict `json:"verdict,omitempty"`
	Limit   string        `json:"limit,omitempty"`
	Reason  string        `json:"reason,omitempty"`
}

func (p *petition) withdrawn() bool { return p.ticket != p.inc.ticket }

func worstFirst(a, b *petition) int {
	return cmp.Or(compareTruth(a.planned, b.planned), cmp.Compare(b.rank, a.rank), cmp.Compare(a.inc.Serial, b.inc.Serial))
}

func insertSorted(petitions []*petition, p *petition) []*petition {
	i, found := slices.BinarySearchFunc(petitions, p, worstFirst)
	if found && petitions[i].withdrawn() {
		petitions[i] = p
		return petitions
	}
	return slices.Insert(petitions, i, p)
}

func (g *gate) hasWork() bool { return g.stirred || len(g.asking) > 0 }

func (g *gate) nextRetry() time.Time {
	var next time.Time
	for _, q := range g.queues {
		next = earliest(next, q.retryAt)
	}
	return next
}

func (q *queue) pop() *petition {
	for len(q.waiting) > 0 {
		p := q.waiting[0]
		q.waiting = q.waiting[1:]
		if !p.withdrawn() {
			return p
		}
	}
	return nil
}

// ask queues the action for a decision. All are made together, so that the worst fault goes first.
func (c *Core) ask(inc *incident, action string) {
	inc.asking = true
	c.gate.asking = append(c.gate.asking, &petition{inc: inc, action: action, rank: inc.playbook().Rank, planned: inc.planned(), ticket: inc.ticket})
}

// consult asks the gate now, outside its queues, and carries nothing out.
func (c *Core) consult(q rules.Question) rules.Decision {
	d, _ := c.policy.Decide(q) // an error comes with a denial that says so
	return d
}

// leaveGate withdraws the incident's petition. It asks again if it still needs to.
func (c *Core) leaveGate(inc *incident) {
	inc.ticket++
	c.gate.stirred = c.gate.stirred || inc.queued
	inc.queued, inc.asking = false, false
}

func (c *Core) decideWaiting() {
	g := &c.gate
	if !g.hasWork() {
		return
	}
	turn := g.asking
	for key, q := range g.queues {
		if key.limit == "" && !g.stirred {
			continue
		}
		q.retryAt = time.Time{}
		if key.limit == "" {
			turn, q.waiting = append(turn, q.waiting...), nil
		} else if p := q.pop(); p != nil {
			p.head, turn = q, append(turn, p)
		} else {
			delete(g.queues, key)
		}
	}
	g.asking, g.stirred = nil, false
	slices.SortFunc(turn, worstFirst)

	var timedOut *rules.Decision // one timeout stands for the rest of the turn, which it would stall
	for len(turn) > 0 {
		p := turn[0]
		if turn = turn[1:]; p.withdrawn() {
			continue
		}
		from := p.head
		var joined *queue
		c.contain(p.inc, func() {
			decision := timedOut
			if decision == nil {
				d, err := c.decide(p.inc, p.action)
				if decision = &d; errors.Is(err, rules.ErrGateTimeout) {
					timedOut = decision
				}
			}
			joined = c.obey(p, *decision)
		})
		if from != nil && joined != from {
			if next := from.pop(); next != nil {
				next.head, turn = from, insertSorted(turn, next)
			}
		}
	}
}

// obey carries out a decision, and returns the queue that the petition joined, if any.
func (c *Core) obey(p *petition, d rules.Decision) *queue {
	inc := p.inc
	inc.queued = false
	approved, pastLimits := inc.Approved == p.action, inc.PastLimits
	if inc.lead().Hand.approves(p.action) {
		approved, pastLimits = true, true
	}
	if approved && d.Behind != nil && !pastLimits {
		d = *d.Behind
	}
	if approved && (d.Verdict == rules.Approval || (d.Verdict == rules.Wait && pastLimits)) {
		d = rules.Decision{Verdict: rules.Allow, Reason: "a person approved it, past this: " + d.Reason}
	}
	c.logDecision(inc, p.action, d)
	switch {
	case d.Verdict == rules.Allow:
		c.allow(inc, p.action, approved)
	case inc.drained() && inc.Hold.Lent && !inc.lead().sure():
		inc.Hold.Refused = true
	case d.Verdict == rules.Observe && !inc.begun() && inc.lead().Hand == nil:
		// Only the lead is observed. Another fault of the node's may still be acted on.
		inc.lead().OnTrial = true
		inc.Observed = inc.worst(func(f *fault) bool { return !f.OnTrial && f.isOpen() }) == nil
		if inc.Observed && p.action == step.BorrowNodes {
			c.enter(inc, inc.Phase) // drops the test's call, which would borrow for real
		}
	case d.Skip && (inc.Wanted != nil || inc.Phase == phaseRemedy) && p.action != step.Requeue && p.action != step.BorrowNodes:
		c.skip(inc)
	default:
		return c.refuse(p, d)
	}
	c.book(inc)
	c.touch(inc)
	return nil
}

func (c *Core) logDecision(inc *incident, action string, d rules.Decision) {
	last := inc.Decided
	// A limit's reason holds counts that keep changing. A leave is only repeated after a setback.
	same := last.Action == action && last.Verdict == d.Verdict && last.Limit == d.Limit
	if d.Verdict == rules.Allow || d.Skip {
		same = same && inc.Setback != nil
	} else if d.Limit == "" {
		same = same && last.Reason == d.Reason
	}
	if !same {
		inc.Decided = decided{action, d.Verdict, d.Limit, d.Reason}
		c.log(inc, bus.Entry{Kind: bus.KindGate, Step: action, Verdict: string(d.Verdict), Text: d.Reason})
	}
}

func (c *Core) allow(inc *incident, action string, approved bool) {
	if inc.Setback == nil {
		inc.MovedAt = c.now
	}
	switch {
	case action == step.BorrowNodes:
		c.takeLoan(inc)
		return
	case inc.isRack() && inc.Phase == phaseDrain:
		c.takeRack(inc, approved)
		return
	}
	c.dropGrant(inc)
	c.charge(inc, action)
	inc.Grant = &grant{Action: action}
	switch {
	case action != step.Drain:
	case inc.drained():
		c.keepForFault(inc)
	default:
		inc.Hold = &hold{Issue: inc.Lead}
		c.label(inc, inc.Lead)
	}
}

// skip leaves out what the gate says is spent.
func (c *Core) skip(inc *incident) {
	switch f := inc.lead(); {
	case inc.Wanted != nil:
		c.answerWanted(inc, step.Unknown)
	case inc.StepIndex > 0:
		c.enter(inc, phaseVerify) // the rung's earlier steps may have been enough
	default:
		c.logf(inc, bus.KindPlan, "the rung %s is skipped", f.Plan.Remedies[f.Rung])
		f.Rung, f.Attempt, inc.Jobs = f.Rung+1, 0, nil
		c.dropOrder(inc, f, inc.Decided.Reason)
	}
}

func (c *Core) refuse(p *petition, d rules.Decision) *queue {
	inc := p.inc
	s := status{action: p.action, limit: d.Limit, ownDeadline: rules.IsPlannedLimit(d.Limit)}
	approve := fmt.Sprintf("nodemend approve %s --action %s", inc.handle(), p.action)
	switch reason := inc.Decided.Reason; d.Verdict {
	case rules.Wait:
		s.state, s.reason = bus.Waiting, fmt.Sprintf("%s is held back: %s", p.action, reason)
		s.next = "it goes ahead when the gate allows it; to go now: " + approve
	case rules.Approval:
		s.state, s.reason = bus.Approval, fmt.Sprintf("%s needs an approval: %s", p.action, reason)
		s.next = approve
	default:
		s.state, s.reason = bus.Attention, fmt.Sprintf("the gate does not allow %s: %s", p.action, reason)
		s.next = "change the gate and reload the policy, or end the incident: nodemend cancel " + inc.handle()
	}
	c.show(inc, c.alsoLingeringJobs(inc, s))
	c.releaseUnused(inc)

	key := queueKey{d.Limit, inc.Observed}
	q := c.gate.queues[key]
	if q == nil {
		q = &queue{}
		c.gate.queues[key] = q
	}
	p.head, inc.queued = nil, true
	q.waiting = insertSorted(q.waiting, p)
	q.retryAt = earliest(q.retryAt, c.now.Add(max(cmp.Or(d.RetryAfter, defaultRetry), time.Second)))
	return q
}
