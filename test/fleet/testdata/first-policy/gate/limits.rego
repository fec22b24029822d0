# Holds actions to limits.yaml. To add a rule of your own, put another file beside this one that
# defines "decision" for the cases that it cares about: the strictest decision of all files wins.
package nodemend.gate

import input.counts
import input.limits

# These three are for the package's other files. This one uses the imports and makes no call, which is faster.
counts := input.counts

limits := input.limits

taking_from(partition) := counts.parts[concat(":", ["partition", partition])].taking

decision := borrow if input.action == "borrow"

else := whole_rack if {
	input.incident.scope == "rack"
	input.action in {"drain", "reboot", "replace"}
}

else := drain if input.action == "drain"

else := reboot if input.action == "reboot"

else := replace if input.action == "replace"

else := remedy

drain := refusal if {
	refusal := no_room_to_drain
} else := allow(sprintf("%d of %d out of service, %d of %d drains in %s", [
	counts.out_of_service, limits.out_of_service.max,
	counts.drains.used, limits.drain.max, limits.drain.per,
]))

reboot := spent(limits.reboot) if {
	not input.incident.by_hand
	counts.on_node >= limits.reboot.per_node
} else := refusal if {
	refusal := no_room_to_reboot
} else := approval(spent(limits.reboot).reason) if {
	counts.on_node >= limits.reboot.per_node
} else := allow(sprintf("%d of %d rebooting, %d of %d on this node in %s", [
	counts.rebooting, limits.reboot.concurrent,
	counts.on_node, limits.reboot.per_node, limits.reboot.per,
]))

replace := refusal if {
	refusal := no_room_to_replace
} else := allow(sprintf("%d of %d reports in %s", [counts.replaces.used, limits.replace.max, limits.replace.per]))

remedy := spent(limits.remedy) if {
	input.action != "requeue"
	counts.on_node >= limits.remedy.per_node
} else := allow("within the limits")

# A rack would seldom fit however long it waited, so a person decides, once for all its nodes.
whole_rack := past_limit(no_room_to_drain) if counts.taking > 0

else := past_limit(no_room_to_reboot) if input.action == "reboot"

else := past_limit(no_room_to_replace) if input.action == "replace"

else := allow(sprintf("its %d nodes fit within the limits", [counts.involved]))

# Tests borrow outside the fault limits, or the nodes that await a partner could never return.
borrow := approval(reason) if {
	counts.taking > limits.borrow.max
	reason := sprintf("the test takes %d nodes, and borrow allows %d", [counts.taking, limits.borrow.max])
} else := wait(sprintf("borrow:%d", [counts.taking]), reason) if {
	counts.taking > 0
	counts.borrowed + counts.taking > limits.borrow.max
	reason := sprintf("borrow allows %d at once, and has %d", [limits.borrow.max, counts.borrowed])
} else := approval(reason) if {
	counts.taking > 1
	counts.busy > 0
	reason := sprintf("the test takes %d nodes, and %d of them have jobs", [counts.taking, counts.busy])
} else := approval(reason) if {
	counts.taking > 1
	counts.on_node >= limits.remedy.per_node
	reason := sprintf("the rack has been taken for a test %d times in %s already", [counts.on_node, limits.remedy.per])
} else := allow(sprintf("%d of %d borrowed, and it takes %d", [counts.borrowed, limits.borrow.max, counts.taking]))

# Each of these is the wait for the first limit that is in the way, and is undefined if none is.
# What is seldom true comes first in each, since a storm asks for every node.

no_room_to_drain := wait("out_of_service", reason) if {
	counts.out_of_service + counts.taking > limits.out_of_service.max
	reason := sprintf("out_of_service allows %d nodes held at once, with %d held now", [limits.out_of_service.max, counts.out_of_service])
} else := wait(concat(":", ["out_of_service", part]), reason) if {
	part := min({p | most := limits.parts[p].out_of_service; counts.parts[p].out_of_service + counts.parts[p].taking > most})
	reason := sprintf("out_of_service allows %d in %s, which has %d", [limits.parts[part].out_of_service, part, counts.parts[part].out_of_service])
} else := wait(concat(":", ["min_available", name]), reason) if {
	name := min({n | counts.available[n] - counts.parts[concat(":", ["partition", n])].taking < limits.min_available[n]})
	not input.node.out
	reason := sprintf("min_available keeps %d in partition %s, which has %d", [limits.min_available[name], name, counts.available[name]])
} else := full("drain", counts.drains, limits.drain) if {
	counts.drains.used + counts.taking > limits.drain.max
	not input.node.out
}

no_room_to_reboot := wait("reboot", reason) if {
	counts.rebooting + counts.involved > limits.reboot.concurrent
	reason := sprintf("reboot allows %d at once, and has %d", [limits.reboot.concurrent, counts.rebooting])
} else := wait(concat(":", ["reboot", part]), reason) if {
	part := min({p | some p, c in counts.parts; c.rebooting + c.involved > limits.parts[p].reboots})
	reason := sprintf("reboots allows %d at once in %s, which has %d", [limits.parts[part].reboots, part, counts.parts[part].rebooting])
}

no_room_to_replace := full("replace", counts.replaces, limits.replace) if {
	counts.replaces.used + counts.involved > limits.replace.max
}

allow(reason) := {"verdict": "allow", "reason": reason}

wait(limit, reason) := {"verdict": "wait", "limit": limit, "reason": reason}

approval(reason) := {"verdict": "approval", "reason": reason}

past_limit(refusal) := approval(sprintf("its %d nodes go past a limit: %s", [counts.involved, refusal.reason]))

full(name, usage, limit) := object.union(wait(name, reason), {"retry_after": usage.frees_in}) if {
	reason := sprintf("%s allows %d in %s, and has had %d", [name, limit.max, limit.per, usage.used])
}

spent(limit) := {"verdict": "deny", "skip": true, "reason": reason} if {
	reason := sprintf("per_node allows %d in %s, and this node has had %d", [limit.per_node, limit.per, counts.on_node])
}
