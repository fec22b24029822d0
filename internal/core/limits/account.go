package limits

import (
	"slices"
	"time"

	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/rules"
)

// Account is what one incident has asked of the gate and got. It is stored with the incident.
type Account struct {
	Uses  []Use  `json:"uses,omitempty"`
	Grant *Grant `json:"grant,omitempty"`
	// Decided is the last decision, so that repeating it adds nothing to the timeline.
	Decided  Decided  `json:"decided,omitzero"`
	Approval Approval `json:"approval,omitzero"`
}

// Grant is the gate's permission for one action, and is always the account's last use. It counts
// from the decision, so that two incidents never get the same room.
type Grant struct {
	Action string `json:"action"`
	// Used is set once the action may have happened. Until then the room can be given back.
	Used bool `json:"used,omitempty"`
	// Reserved is set once the node has its reservation for this action.
	Reserved bool `json:"reserved,omitempty"`
}

// Decided is a decision of the gate's.
type Decided struct {
	Action  string        `json:"action,omitempty"`
	Verdict rules.Verdict `json:"verdict,omitempty"`
	Limit   string        `json:"limit,omitempty"`
	Reason  string        `json:"reason,omitempty"`
}

// Approval is a person's, for one action.
type Approval struct {
	Action string `json:"action"`
	// By is nil for one that nobody gave for this incident alone.
	By *rules.GatePerson `json:"by,omitempty"`
	// PastLimits is set if it was given while a limit was seen to hold the action back.
	PastLimits bool `json:"past_limits,omitempty"`
}

// Apply gives the gate's decision on the approved action as the approval leaves it.
func (a Approval) Apply(d rules.Decision) rules.Decision {
	if d.Behind != nil && !a.PastLimits {
		d = *d.Behind
	}
	if d.Verdict == rules.Approval || (d.Verdict == rules.Wait && a.PastLimits) {
		return rules.Decision{Verdict: rules.Allow, Reason: "a person approved it, past this: " + d.Reason}
	}
	return d
}

// Granted reports whether the account holds a grant for the action.
func (a *Account) Granted(action string) bool { return a.Grant != nil && a.Grant.Action == action }

// Made lists the uses, leaving out a grant that has not been used.
func (a *Account) Made() []Use {
	if a.Grant != nil && !a.Grant.Used {
		return a.Uses[:len(a.Uses)-1]
	}
	return a.Uses
}

// Last returns the latest use.
func (a *Account) Last() Use { return a.Uses[len(a.Uses)-1] }

// Remedied reports whether a remedy may have run.
func (a *Account) Remedied() bool {
	return slices.ContainsFunc(a.Made(), func(u Use) bool { return step.IsRemedy(u.Action) })
}

// WasOut reports whether the node was out of service before the incident drained it.
func (a *Account) WasOut() bool {
	return slices.ContainsFunc(a.Uses, func(u Use) bool { return u.Action == step.Drain && u.Free })
}

// Charge adds a use, to the account and under the incident's key to the counts.
func (a *Account) Charge(usage *Usage, key string, use Use) {
	a.Uses = append(a.Uses, use)
	usage.Add(key, use)
}

// Redate moves the latest use to another time.
func (a *Account) Redate(usage *Usage, key string, at time.Time) {
	last := &a.Uses[len(a.Uses)-1]
	usage.Remove(key, *last)
	last.At = at
	usage.Add(key, *last)
}

// EndGrant ends the grant. If its action never happened it gives the room back, and reports that.
func (a *Account) EndGrant(usage *Usage, key string) (freed bool) {
	freed = !a.Grant.Used
	if freed {
		usage.Remove(key, a.Last())
		a.Uses = a.Made()
	}
	a.Grant = nil
	return freed
}

// Refund takes back the latest use if it is of that action, which never happened, and reports whether it was.
func (a *Account) Refund(usage *Usage, key, action string) bool {
	if len(a.Uses) == 0 || a.Last().Action != action {
		return false
	}
	usage.Remove(key, a.Last())
	a.Uses = a.Uses[:len(a.Uses)-1]
	return true
}

// Decide notes a decision, and reports whether it is news for the timeline. A permission is news
// unless its action is only being retried.
func (a *Account) Decide(action string, d rules.Decision, retrying bool) bool {
	last := a.Decided
	same := last.Action == action && last.Verdict == d.Verdict && last.Limit == d.Limit
	switch {
	case d.Verdict == rules.Allow || d.Skip:
		same = same && retrying
	case d.Limit == "": // a limit's reason holds counts that keep changing
		same = same && last.Reason == d.Reason
	}
	if !same {
		a.Decided = Decided{action, d.Verdict, d.Limit, d.Reason}
	}
	return !same
}
