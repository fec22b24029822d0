# Holds actions to limits.yaml. To add a rule of your own, put another file beside this one that
# defines "decision" for the cases that it cares about: the strictest decision of all files wins.
package nodemend.gate

counts := input.counts

limits := input.limits

decision := drain if input.action == "drain"

else := reboot if input.action == "reboot"

else := replace if input.action == "replace"

else := remedy

drain := wait("out_of_service", reason) if {
	counts.out_of_service >= limits.out_of_service.max
	reason := sprintf("out_of_service allows %d held at once, and has %d", [limits.out_of_service.max, counts.out_of_service])
} else := allow("the node is out of service already") if {
	input.node.out
} else := wait(concat(":", ["min_available", name]), reason) if {
	name := min({name | some name, available in counts.available; available <= limits.min_available[name]})
	reason := sprintf("min_available keeps %d in partition %s, which has %d", [limits.min_available[name], name, counts.available[name]])
} else := full("drain", counts.drains, limits.drain) if {
	counts.drains.used >= limits.drain.max
} else := allow(sprintf("%d of %d out of service, %d of %d drains in %s", [
	counts.out_of_service, limits.out_of_service.max,
	counts.drains.used, limits.drain.max, limits.drain.per,
]))

reboot := spent(limits.reboot) if {
	counts.on_node >= limits.reboot.per_node
} else := wait("reboot", reason) if {
	counts.rebooting >= limits.reboot.concurrent
	reason := sprintf("reboot allows %d at once, and has %d", [limits.reboot.concurrent, counts.rebooting])
} else := allow(sprintf("%d of %d rebooting, %d of %d on this node in %s", [
	counts.rebooting, limits.reboot.concurrent,
	counts.on_node, limits.reboot.per_node, limits.reboot.per,
]))

replace := full("replace", counts.replaces, limits.replace) if {
	counts.replaces.used >= limits.replace.max
} else := allow(sprintf("%d of %d reports in %s", [counts.replaces.used, limits.replace.max, limits.replace.per]))

remedy := spent(limits.remedy) if {
	input.action != "requeue"
	counts.on_node >= limits.remedy.per_node
} else := allow("within the limits")

allow(reason) := {"verdict": "allow", "reason": reason}

wait(limit, reason) := {"verdict": "wait", "limit": limit, "reason": reason}

full(name, usage, limit) := object.union(wait(name, reason), {"retry_after": usage.frees_in}) if {
	reason := sprintf("%s allows %d in %s, and has had %d", [name, limit.max, limit.per, usage.used])
}

spent(limit) := {"verdict": "deny", "skip": true, "reason": reason} if {
	reason := sprintf("per_node allows %d in %s, and this node has had %d", [limit.per_node, limit.per, counts.on_node])
}
