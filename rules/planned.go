package rules

import (
	"fmt"
	"strings"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/step"
)

// LimitPlanned is the limit on the healthy nodes that orders hold. Planned work that waits on another
// limit has a queue of its own there, such as "planned:reboot".
const LimitPlanned = "planned"

// IsPlannedLimit reports whether what waits on the limit is planned work, which needs nobody's attention.
func IsPlannedLimit(limit string) bool {
	return limit == LimitPlanned || strings.HasPrefix(limit, LimitPlanned+":")
}

// holdPlanned keeps planned work to its limit whatever the gate's files say, since a site's own
// limits.rego may not know that limit.
func holdPlanned(q Question, d Decision) Decision {
	if !q.Incident.Planned || d.Verdict.Final() {
		return d
	}
	if d.Behind != nil {
		d.Behind = new(inPlannedQueue(*d.Behind))
	}
	isRack := q.Incident.Scope == bus.ScopeRack
	takes := q.Counts.Taking > 0 && (q.Action == step.Drain || isRack)
	if !takes || q.Counts.Planned+q.Counts.Taking <= q.Limits.Planned.Max {
		return inPlannedQueue(d)
	}
	reason := fmt.Sprintf("planned allows %d nodes held at once, with %d held now", q.Limits.Planned.Max, q.Counts.Planned)
	if isRack {
		// A rack would seldom fit however long it waited, so a person decides.
		held := Decision{Verdict: Approval, Reason: fmt.Sprintf("its %d nodes go past a limit: %s", q.Counts.Involved, reason), Behind: d.Behind}
		if d.Verdict == Wait {
			held.Behind = new(inPlannedQueue(d))
		}
		return held
	}
	wait := Decision{Verdict: Wait, Limit: LimitPlanned, Reason: reason}
	if d.Verdict == Approval {
		d.Behind = &wait
		return d
	}
	return wait
}

// inPlannedQueue keeps planned work out of a queue of faults, where it would stand in their way.
// Reports have one limit and one queue, whoever asks for them.
func inPlannedQueue(d Decision) Decision {
	if d.Limit != "" && d.Limit != step.Replace && !IsPlannedLimit(d.Limit) {
		d.Limit = LimitPlanned + ":" + d.Limit
	}
	return d
}
