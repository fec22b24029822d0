package migrate

import (
	"cmp"
	"encoding/json"
	"slices"
	"time"
)

// This file converts the core's JSON from format 1 to format 2. All that the core restores from a store or a
// backup of format 1 has passed through it, once. The notes are the same in both.

// incident converts the private state in the latest version of an incident, open or closed.
func incident(private json.RawMessage) (json.RawMessage, error) {
	return edit(private, func(o object) {
		uses := decode[[]use](o, o.fields["uses"])
		// The last use was only granted, and has not begun.
		if grant := decode[*struct{ Used bool }](o, o.fields["grant"]); grant != nil && !grant.Used && o.fields["call"] == nil {
			uses = uses[:max(len(uses)-1, 0)]
		}
		o.each("faults", func(f object) {
			markPendingOrder(f, uses)
			convertFault(f)
		})
		o.in("setback", func(b object) { b.move(map[string]string{"away": "unreachable"}) })
		o.in("ending", convertLeftCase)
		o.in("release", convertLeftCase)
		o.each("queued", func(q object) { q.move(map[string]string{"hand": "request", "release": "undrain"}) })
		convertState(o)
		stack := takeStack(o)
		o.in("upkeep", convertCall)
		var requeued json.RawMessage
		o.in("hold", func(h object) {
			requeued = h.take("requeued")
			convertHold(h)
		})
		if o.fields["approved"] == nil {
			o.take("past_limits")
		}
		o.take("observed") // the published part says so too
		o.take("keeps_repairs")
		o.move(incidentPaths)
		o.put("calls.stack", stack)
		o.put("jobs.requeued", requeued)
	})
}

// machine converts what is known about one machine.
func machine(data []byte) ([]byte, error) {
	return edit(data, func(o object) {
		o.each("firing", func(f object) {
			f.in("fault", convertFault)
			convertLeftCase(f)
		})
	})
}

var incidentPaths = map[string]string{
	"phase": "run.state", "lead": "run.lead", "step_index": "run.step", "moved_at": "run.moved_at", "round": "run.round",
	"rack_reboot": "run.rack_reboot", "mounts_passed_at": "run.return_checked_at", "setback": "run.backoff", "parked": "run.stop",

	"clock_offset": "clock.offset",

	"calls": "calls.count", "upkeep": "calls.side",

	"identified_at": "evidence.identified_at", "passed_at": "evidence.passed_at", "silent": "evidence.dead", "reboot": "evidence.reboot",
	"load": "evidence.load", "covered_at": "evidence.covered_at", "seen_start": "evidence.seen_start",

	"jobs": "jobs.wait", "idle": "jobs.idle", "requeue_failed": "jobs.requeue_failed",

	"claim": "claims.held", "purpose": "claims.purpose", "spared": "claims.spared",

	"uses": "account.uses", "grant": "account.grant", "decided": "account.decided",
	"approved": "account.approval.action", "past_limits": "account.approval.past_limits",

	"queued": "orders.queued", "release": "orders.undrain", "cancelling": "orders.cancel", "ordered_at": "orders.last_at", "silenced": "orders.silence",
}

var faultPaths = map[string]string{
	"hand": "order", "on_trial": "observed_only", "set_off": "maybe_our_doing",

	"unlisted": "unlisted.keys", "overflow": "unlisted.latest",

	"adopts": "drain.adopts", "slurm_reason": "drain.raised_by",

	"parent": "group.parent", "ungrouped": "group.left", "quorum": "group.quorum", "filesystem": "group.filesystem", "groups": "group.count",

	"rung": "ladder.rung", "attempt": "ladder.attempt", "rung_checks": "ladder.checks", "replaced": "ladder.replaced", "skipped": "ladder.skipped",

	"failed": "evidence.failed", "failed_at": "evidence.failed_at", "blame": "evidence.blame", "doubted": "evidence.may_be_gone",
	"verified": "evidence.verified", "passed_at": "evidence.passed_at", "checked_from": "evidence.checked_from",
	"unseen": "evidence.unseen", "excused": "evidence.trust_pass",
}

var holdPaths = map[string]string{
	"unnoted": "note_missing", "lost": "missing",

	"written_at": "write.at", "controller": "write.controller",

	"reserved": "reservation.made", "unreserved": "reservation.lost", "guarded": "reservation.for_case",

	"reboot_at": "reboot.at", "slurmd_start": "reboot.slurmd_start", "moved": "reboot.moves",
}

var stateOfPhase = map[string]string{
	"triage": "triage", "drain": "draining", "confirm": "confirming", "recheck": "rechecking",
	"remedy": "remedying", "verify": "verifying", "observed": "observing",
}

// convertState makes one state of the phase, of the role of a call on the way back, and of the mark of a run that has stopped.
func convertState(o object) {
	state := stateOfPhase[decode[string](o, o.take("phase"))]
	if role := decode[struct{ Role string }](o, o.fields["call"]).Role; role == "undrain" || role == "mounts" {
		state = "returning"
	}
	if o.fields["parked"] != nil {
		o.put("parked.in", encode(o, state))
		state = "stopped"
	}
	o.put("phase", encode(o, state))
}

// takeStack makes one stack of the call that was shelved, the one that wanted an action, and the one that ran. It is nil if there is none.
func takeStack(o object) json.RawMessage {
	var stack []json.RawMessage
	push := func(call json.RawMessage, key string, value json.RawMessage) {
		if call == nil {
			return
		}
		stack = append(stack, o.apply(call, func(cl object) {
			convertCall(cl)
			cl.put(key, value)
		}))
	}
	push(o.take("shelved"), "shelved", encode(o, true))
	wanted := decode[struct{ Step, By json.RawMessage }](o, o.take("wanted"))
	push(wanted.By, "wants", wanted.Step)
	push(o.take("call"), "", nil)
	if stack == nil {
		return nil
	}
	return encode(o, stack)
}

func convertCall(cl object) {
	cl.take("role") // it follows from the step, the stack and the state
	if cl.take("reported") != nil {
		cl.put("case", json.RawMessage("{}"))
	}
	cl.move(map[string]string{"ticket": "case.ticket", "repaired": "case.repaired", "concern": "case.concern"})
}

// convertLeftCase takes an object that may hold the case which was open when a person took the node.
func convertLeftCase(o object) {
	o.in("case", func(left object) { left.in("call", convertCall) })
}

type use struct {
	Action string
	At     time.Time
}

// markPendingOrder marks an order that has not begun, so that its giver is told if it never does. Older records lack the mark.
func markPendingOrder(f object, uses []use) {
	verb := decode[struct{ Verb string }](f, f.fields["hand"]).Verb
	since := decode[time.Time](f, f.fields["since"])
	begun := slices.ContainsFunc(uses, func(u use) bool { return u.Action == verb && !u.At.Before(since) })
	untouched := f.fields["cleared"] == nil && f.fields["rung"] == nil && f.fields["attempt"] == nil
	if verb != "" && verb != "undrain" && untouched && !begun {
		f.put("hand.pending", encode(f, true))
	}
}

func convertFault(f object) { f.move(faultPaths) }

func convertHold(h object) {
	// word removes a flag, and gives the word if it was set.
	word := func(flag, word string) string {
		if h.take(flag) == nil {
			return ""
		}
		return word
	}
	refused, lent := word("refused", "lent-only"), word("lent", "lent")
	if lent != "" {
		h.put("loan", encode(h, cmp.Or(refused, lent)))
	}
	if exemption := cmp.Or(word("awake", "exempt"), word("sleepy", "failed")); exemption != "" {
		h.put("exemption", encode(h, exemption))
	}
	h.move(holdPaths)
}
