package probe

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/nodemend/nodemend/internal/lib/text"
)

// resetPaths are the files of resetScript.
type resetPaths struct {
	// undo lists what must be put back. Each line is written before its change.
	undo      string
	kernelLog string
	// services adds to gpuServices. It is the node's own file, since a name from the policy could be any service's.
	services string
}

var nodePaths = resetPaths{undo: loadRoot + "/gpu-reset.undo", kernelLog: "/dev/kmsg", services: "/etc/nodemend/gpu-services"}

// gpuServices keep every GPU open. FabricManager must run during a reset, and nvidia-persistenced lets go
// of a GPU whose persistence mode is off.
const gpuServices = "dcgm-exporter nvidia-dcgm-exporter " + healthUnit + " nvsm nvidia-dcgm dcgm"

// resetScript takes UNDO KERNEL_LOG SERVICES_FILE SERVICES, and then an id and an address for each GPU. With no
// GPU it only restores. Each program has a time limit and no pipe, so that one stuck in the driver cannot
// keep the services stopped. Its own lines start with @. Like the other scripts it is one line with no "!".
const resetScript = `undo=$1 kmsg=$2 file=$3 queue=$4; shift 4; ` +
	`within() { timeout -k 2 "$@" </dev/null >said 2>&1; }; ` +
	// Stopping a service also stops those that require it, which starting it does not bring back.
	`stop() { seen= units=; queue="$queue $(sed "s/#.*//" "$file" 2>/dev/null)"; set -f; ` +
	`while set -- $queue; test $# -gt 0; do unit=${1%.service}; shift; queue=$*; ` +
	`case " $seen " in *" $unit "*) continue;; esac; seen="$seen $unit"; ` +
	`within 10 systemctl is-active -- "$unit" || continue; units="$units $unit"; echo "service $unit" >>"$undo" || return 1; ` +
	`within 10 systemctl show --value --property=RequiredBy,BoundBy,ConsistsOf -- "$unit" && ` +
	`queue="$queue $(tr " " "\n" <said | grep "[.]service$")"; done; ` +
	`test -z "$units" || within 120 systemctl stop -- $units; }; ` +
	`holders() { set +f; for pid in $(timeout 10 find /proc/[0-9]*/fd -lname "/dev/nvidia[0-9]*" 2>/dev/null | cut -d/ -f3 | sort -u); do ` +
	`echo "@holder $(tr -cd "[:alnum:]._-" <"/proc/$pid/comm")"; done; }; ` +
	`reset() { if within 20 nvidia-smi --query-gpu=persistence_mode --format=csv,noheader -i "$1" && grep -qx Enabled said; then ` +
	`echo "persistence $1" >>"$undo" && within 20 nvidia-smi -pm 0 -i "$1"; fi; ` +
	// A monitor that polls has the GPU open for a moment only.
	`for try in 1 2 3; do within 180 nvidia-smi --gpu-reset -i "$1"; status=$?; ` +
	`test $status -ne 0 && test $try -lt 3 && grep -qi "in use" said || break; sleep 1; done; ` +
	`if test $status -ne 0; then echo "@failed $1 $status"; sed "s/^/> /" said; echo; grep -qi "in use" said && holders; return 1; fi; ` +
	`echo "nodemend: GPU $2 was reset" >>"$kmsg"; echo "@reset $1"; }; ` +
	`restore() { test -f "$undo" || return 0; left=; while read -r kind name; do case $kind in ` +
	`persistence) within 20 nvidia-smi -pm 1 -i "$name";; *) within 90 systemctl start -- "$name";; esac && echo "@restored $kind $name" || ` +
	`{ echo "@unrestored $kind $name"; left=yes; }; done <"$undo"; test -n "$left" || rm "$undo"; }; ` +
	`if test $# -eq 0; then :; elif stop; then while test $# -gt 1 && reset "$1" "$2"; do shift 2; done; ` +
	`else echo @unstopped; sed "s/^/> /" said; echo; fi; restore; echo @end`

// resetLimit has room for the script's own limits, but for those of many services that all hang.
func resetLimit(gpus int) time.Duration { return time.Duration(6+4*gpus) * time.Minute }

func resetLoad(paths resetPaths, targets []resetTarget) load {
	argv := []string{"sh", "-c", resetScript, "nodemend-reset", paths.undo, paths.kernelLog, paths.services, gpuServices}
	for _, t := range targets {
		argv = append(argv, t.id, t.address)
	}
	return load{argv: argv, mode: modeOnce, needs: "nvidia-smi"}
}

// resetExits are the statuses with which nvidia-smi, or its timeout, says why there was no reset.
var resetExits = map[string]string{
	"3":   "this machine does not support it, as most VMs do not",
	"4":   "the driver does not permit it, as in most VMs",
	"15":  "it has fallen off the bus",
	"124": "the reset hangs",
	"137": "the reset hangs",
}

// resetReport is what resetScript has printed.
type resetReport struct {
	whole                        bool
	reset, restarted, unrestored []string
	// failure says why a GPU was not reset.
	failure string
}

func parseResetReport(output string) (r resetReport) {
	var said, holders []string
	for line := range strings.SplitSeq(output, "\n") {
		word, rest, _ := strings.Cut(line, " ")
		first, second, _ := strings.Cut(rest, " ")
		switch word {
		case ">":
			said = append(said, strings.Fields(rest)...)
		case "@reset":
			r.reset = append(r.reset, rest)
		case "@failed":
			r.failure = first + " was not reset: " + cmp.Or(resetExits[second], "nvidia-smi ended with exit "+second)
		case "@unstopped":
			r.failure = "no GPU was reset, since its services did not stop"
		case "@holder":
			holders = append(holders, rest)
		case "@restored":
			if first == "service" {
				r.restarted = append(r.restarted, second)
			}
		case "@unrestored":
			r.unrestored = append(r.unrestored, rest)
		case "@end":
			r.whole = true
		}
	}
	slices.Sort(holders)
	if len(holders) > 0 {
		r.failure += ", and it is open in " + strings.Join(slices.Compact(holders), ", ")
	}
	r.failure += text.Suffix(": ", text.Line(strings.Join(said, " "), 200))
	return r
}
