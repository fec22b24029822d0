# Holds actions to limits.yaml. To add a rule of your own, put a file in your gate/ that
# defines "decision" for the cases that it cares about: the strictest decision of all files wins.
#
# Read each rule from the top: the first branch whose conditions all hold gives its value.
# If no branch holds, the rule is undefined, which counts as false in a condition.
package nodemend.gate

# What is in use now, not counting this action. "taking" is the number of nodes that the action
# would newly hold, and "involved" is the number of all its nodes.
counts := input.counts

# limits.yaml, with its percentages worked out as numbers of nodes.
limits := input.limits

decision := borrow if {
	input.action == "borrow"
} else := whole_rack if {
	input.incident.scope == "rack"
	input.action in {"drain", "reboot", "replace"}
} else := drain if {
	input.action == "drain"
} else := reboot if {
	input.action == "reboot"
} else := replace if {
	input.action == "replace"
} else := remedy

# --- Draining a node ---

drain := no_room_to_drain if {
	no_room_to_drain
} else := allow(reason) if {
	input.incident.planned
	reason := sprintf("%d of %d held for planned work", [counts.planned, limits.planned.max])
} else := allow(reason) if {
	reason := sprintf("%d of %d out of service, %d of %d drains in %s", [
		counts.out_of_service, limits.out_of_service.max,
		counts.drains.used, limits.drain.max, limits.drain.per,
	])
}

# A wait for the first limit that is in the way, or undefined if none is. Only min_available applies
# to planned work here: nodemend itself holds that to the limit "planned".
no_room_to_drain := wait("out_of_service", reason) if {
	not input.incident.planned
	counts.out_of_service + counts.taking > limits.out_of_service.max
	reason := sprintf("out_of_service allows %d nodes held at once, with %d held now", [
		limits.out_of_service.max, counts.out_of_service,
	])
} else := wait(sprintf("out_of_service:%s", [part]), reason) if {
	not input.incident.planned
	part := min(parts_over_out_of_service)
	reason := sprintf("out_of_service allows %d in %s, which has %d", [
		limits.parts[part].out_of_service, part, counts.parts[part].out_of_service,
	])
} else := wait(sprintf("min_available:%s", [partition]), reason) if {
	not input.node.out
	partition := min(partitions_under_min_available)
	reason := sprintf("min_available keeps %d in partition %s, which has %d", [
		limits.min_available[partition], partition, counts.available[partition],
	])
} else := full("drain", counts.drains, limits.drain) if {
	not input.incident.planned
	not input.node.out
	counts.drains.used + counts.taking > limits.drain.max
}

# A part is a partition or a rack, named "partition:NAME" or "rack:NAME".
# Of several that are in the way, min() picks the first by name.
parts_over_out_of_service contains part if {
	some part, in_part in counts.parts
	in_part.out_of_service + in_part.taking > limits.parts[part].out_of_service
}

partitions_under_min_available contains partition if {
	some partition, available in counts.available
	available - taking_from(partition) < limits.min_available[partition]
}

taking_from(partition) := counts.parts[sprintf("partition:%s", [partition])].taking

# --- Rebooting a node ---

# A node that has had its reboots skips the rung. If an operator ordered the reboot, a person may approve it.
reboot := spent(limits.reboot) if {
	not input.incident.by_hand
	counts.on_node >= limits.reboot.per_node
} else := no_room_to_reboot if {
	no_room_to_reboot
} else := approval(spent(limits.reboot).reason) if {
	counts.on_node >= limits.reboot.per_node
} else := allow(reason) if {
	reason := sprintf("%d of %d rebooting, %d of %d on this node in %s", [
		counts.rebooting, limits.reboot.concurrent,
		counts.on_node, limits.reboot.per_node, limits.reboot.per,
	])
}

no_room_to_reboot := wait("reboot", reason) if {
	counts.rebooting + counts.involved > limits.reboot.concurrent
	reason := sprintf("reboot allows %d at once, and has %d", [limits.reboot.concurrent, counts.rebooting])
} else := wait(sprintf("reboot:%s", [part]), reason) if {
	part := min(parts_over_reboots)
	reason := sprintf("reboots allows %d at once in %s, which has %d", [
		limits.parts[part].reboots, part, counts.parts[part].rebooting,
	])
}

parts_over_reboots contains part if {
	some part, in_part in counts.parts
	in_part.rebooting + in_part.involved > limits.parts[part].reboots
}

# --- Reporting a node's hardware ---

replace := no_room_to_replace if {
	no_room_to_replace
} else := allow(reason) if {
	reason := sprintf("%d of %d reports in %s", [counts.replaces.used, limits.replace.max, limits.replace.per])
}

no_room_to_replace := full("replace", counts.replaces, limits.replace) if {
	counts.replaces.used + counts.involved > limits.replace.max
}

# --- Any other action ---

# nodemend itself holds the requeue of a job, input.job, to requeue.per_job.
remedy := spent(limits.remedy) if {
	input.action != "requeue"
	counts.on_node >= limits.remedy.per_node
} else := allow("within the limits")

# --- Draining, rebooting or reporting a whole rack ---

# A rack would seldom fit however long it waited, so a person decides, once for all its nodes.
whole_rack := past_limit(no_room_to_drain) if {
	counts.taking > 0
	no_room_to_drain
} else := past_limit(no_room_to_reboot) if {
	input.action == "reboot"
	no_room_to_reboot
} else := past_limit(no_room_to_replace) if {
	input.action == "replace"
	no_room_to_replace
} else := allow(sprintf("its %d nodes fit within the limits", [counts.involved]))

# --- Borrowing healthy nodes for a test ---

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
} else := allow(reason) if {
	reason := sprintf("%d of %d borrowed, and it takes %d", [counts.borrowed, limits.borrow.max, counts.taking])
}

# --- The answers ---

allow(reason) := {"verdict": "allow", "reason": reason}

# Actions that wait on the same limit share a queue.
wait(limit, reason) := {"verdict": "wait", "limit": limit, "reason": reason}

approval(reason) := {"verdict": "approval", "reason": reason}

# Turns a rack's wait into a request for approval.
past_limit(refusal) := approval(reason) if {
	reason := sprintf("its %d nodes go past a limit: %s", [counts.involved, refusal.reason])
}

# A limit's time window is full: wait until its oldest use has left it.
full(name, usage, limit) := {"verdict": "wait", "limit": name, "reason": reason, "retry_after": usage.frees_in, "over_time": true} if {
	reason := sprintf("%s allows %d in %s, and has had %d", [name, limit.max, limit.per, usage.used])
}

# The node has had this remedy as often as per_node allows: skip the rung, and try the next.
spent(limit) := {"verdict": "deny", "skip": true, "reason": reason} if {
	reason := sprintf("per_node allows %d in %s, and this node has had %d", [limit.per_node, limit.per, counts.on_node])
}
