package probe

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/nodemend/nodemend/internal/step"
)

// readyScript takes pairs of HOW and WHAT, and prints ok, missing or refused for each. "sudo -l" says
// whether a command is allowed without running it. A load test's program is looked for as its script would.
const readyScript = `set -f; sudo=; test "$(id -u)" -eq 0 || sudo="sudo -n"; ` +
	`has() { case $1 in /*) test -e "$1";; *) command -v "$1" >/dev/null;; esac; }; ` +
	`may() { test -z "$sudo" || $sudo -l "$@" >/dev/null 2>&1; }; ` +
	`while test $# -gt 1; do how=$1 what=$2; shift 2; case $how in ` +
	`self) has "$what" && echo ok || echo missing;; ` +
	`root) if has "${what%% *}"; then may $what && echo ok || echo refused; else echo missing; fi;; ` +
	`load) may sh -c true && $sudo sh -c 'command -v "$0" >/dev/null && echo ok || echo missing' "$what" 2>/dev/null || echo refused;; ` +
	`esac; done`

// The ways in which a program is run.
const (
	asSelf      = "self"
	asRoot      = "root"
	inRootShell = "load"
)

type need struct {
	how, what, tool string
	// optional: another program stands in if this one is missing.
	optional bool
}

func (v *visit) needsOf(ctx context.Context, name string) []need {
	self := func(programs ...string) (needs []need) {
		for _, program := range programs {
			needs = append(needs, need{how: asSelf, what: program})
		}
		return needs
	}
	root := func(c Command) need { return need{how: asRoot, what: strings.Join(c.Argv, " ")} }
	load := func(tools ...string) []need {
		needs := []need{{how: inRootShell, what: "flock"}, {how: inRootShell, what: "setsid"}}
		for _, tool := range tools {
			needs = append(needs, need{how: inRootShell, what: v.opts.tool(tool), tool: tool})
			if other := v.opts.standIn(v.opts.tool(tool)); other != "" {
				needs = append(needs, need{how: inRootShell, what: other, optional: true})
			}
		}
		return needs
	}
	switch name {
	case step.Health:
		return []need{root(healthCommand)}
	case step.RestartHealthagent:
		return []need{root(healthCommand), root(restartCommand)}
	case step.RestartFabricManager:
		return []need{root(restartFabricCommand)}
	case step.GPUCount, step.NVLink, step.GPUState, step.FabricManager:
		return self(smi().Argv[0])
	case step.Xids, step.SXids:
		return []need{root(dmesg)}
	case step.DCGMDiag:
		return self(dcgmDiag.Argv[0])
	case step.IBFlapping:
		log := root(journal(time.Hour))
		log.optional = true
		return []need{log}
	case step.IBLinkUp:
		return []need{{how: asRoot, what: "ip link set dev " + v.anInterface(ctx) + " up"}}
	case step.Reboot:
		return []need{{how: asRoot, what: "reboot"}}
	case step.GEMM:
		return load(toolGEMM)
	case step.Thermal:
		return load(toolThermal)
	case step.NCCL, step.NCCLPair, step.NCCLBisect:
		return load(toolMPIRun, toolNCCLTest)
	case step.CheckStorage:
		return self("flock", "stat", "dd", "sed", "grep")
	case step.Remount:
		return []need{{how: inRootShell, what: "mount"}, {how: inRootShell, what: "umount"}}
	}
	return nil
}

// anInterface finds a real name, since a sudoers file may list each.
func (v *visit) anInterface(ctx context.Context) string {
	files, _ := v.host.ReadFiles(ctx, ibClass+"/*/device/net/*/operstate") // the next call reports a silent node
	for _, file := range slices.Sorted(maps.Keys(files)) {
		if name := path.Base(path.Dir(file)); interfaceName.MatchString(name) {
			return name
		}
	}
	return "ib0"
}

func (v *visit) readiness(ctx context.Context) step.Result {
	if v.req.With[step.WithBaselines] != "" {
		if obstacle := v.ncclObstacle(); obstacle != nil {
			return *obstacle
		}
	}
	var needs []need
	neededBy := map[need][]string{}
	c := Command{Argv: []string{"sh", "-c", readyScript, "nodemend-ready", asSelf, "sh"}, Limit: quickLimit}
	for name := range strings.SplitSeq(v.req.With[step.ForSteps], ",") {
		for _, n := range v.needsOf(ctx, name) {
			if neededBy[n] == nil {
				needs, c.Argv = append(needs, n), append(c.Argv, n.how, n.what)
			}
			neededBy[n] = append(neededBy[n], name)
		}
	}
	shown := Command{Argv: []string{"look for the programs"}}
	out, err := v.host.Run(ctx, c)
	if NeverRan(err) {
		return step.Impossible("%v", err)
	} else if err != nil {
		return v.couldNot(shown.String(), err)
	}
	answers := strings.Fields(out.Stdout)
	if len(answers) != 1+len(needs) {
		return unfamiliar(shown, out)
	}
	var lacks []step.Lack
	for i, n := range needs {
		lack := step.Lack{Program: n.what, Tool: n.tool}
		standIn := slices.IndexFunc(needs, func(other need) bool { return other.what == v.opts.standIn(n.what) })
		switch answer := answers[1+i]; {
		case answer == "ok", answer == "missing" && (n.optional || (standIn >= 0 && answers[1+standIn] == "ok")):
			continue
		case answer == "missing" && n.how == asRoot:
			lack.Program, _, _ = strings.Cut(n.what, " ")
		case answer == "refused" && n.how == inRootShell:
			lack = step.Lack{Program: "sh", Refused: true}
		case answer == "refused":
			lack.Refused = true
		case answer != "missing":
			return unfamiliar(shown, out)
		}
		lacks = addLack(lacks, lack, neededBy[n])
	}
	return step.Result{Verdict: step.Pass, Summary: "the node answers", Memo: step.Memo(lacks)}
}

// ncclObstacle says why NCCL could not run with any peers. Unless they are to be in one rack, either baseline may do.
func (v *visit) ncclObstacle() *step.Result {
	trial := *v
	trial.req.Step = v.req.With[step.ForSteps]
	trial.req.OneRack = v.req.OneRack || v.sku.NCCLAcrossRacks == nil && v.sku.NCCLInRack != nil
	return trial.nccl().obstacle
}

func addLack(lacks []step.Lack, lack step.Lack, steps []string) []step.Lack {
	i := slices.IndexFunc(lacks, func(l step.Lack) bool { return l.Program == lack.Program && l.Refused == lack.Refused })
	if i < 0 {
		i, lacks = len(lacks), append(lacks, lack)
	}
	lacks[i].Steps = slices.Compact(slices.Sorted(slices.Values(slices.Concat(lacks[i].Steps, steps))))
	return lacks
}

// MissingBaselines lists the keys of a SKU in checks.yaml without which a check can never pass. The SKU may be nil.
func MissingBaselines(sku *step.SKU, check string) (keys []string) {
	if sku == nil {
		sku = &step.SKU{}
	}
	want := func(key string, set bool, checks ...string) {
		if !set && slices.Contains(checks, check) {
			keys = append(keys, key)
		}
	}
	want("gpus", sku.GPUs != nil, step.GPUCount, step.GEMM, step.Thermal, step.NCCL, step.NCCLPair, step.NCCLBisect)
	want("nvlinks", sku.NVLinks != nil, step.NVLink)
	want("ib_ports", expectedPorts(sku) != nil, step.IBLinks, step.IBPkeys)
	want("fabric_manager", sku.FabricManager != "", step.FabricManager)
	return keys
}
