package probe

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/nodemend/nodemend/internal/step"
)

func init() {
	register(step.Definition{Name: step.Readiness, Internal: true}, probe{check: (*visit).readiness})
}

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

// needsHere returns a step's needs, with this site's tools and this node's interface filled in.
func (v *visit) needsHere(ctx context.Context, name string) (needs []step.Need) {
	declared := workerOf(name).Needs
	if v.req.With[step.AsJobs] != "" && workerOf(name).IsLoadTest() {
		declared = needsOfJob(declared)
	}
	for _, n := range declared {
		if n.Tool != "" {
			n.Command = v.opts.tool(n.Tool)
		}
		if n.Tool == "" && strings.Contains(n.Command, anyInterface) {
			n.Command = strings.ReplaceAll(n.Command, anyInterface, v.anInterface(ctx))
		}
		needs = append(needs, n)
		if other := v.opts.standIn(n.Command); other != "" {
			needs = append(needs, step.Need{As: n.As, Command: other, Optional: true})
		}
	}
	return needs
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
	var needs []step.Need
	neededBy := map[step.Need][]string{}
	c := Command{Argv: []string{"sh", "-c", readyScript, "nodemend-ready", string(step.AsUser), "sh"}, Limit: quickLimit}
	for name := range strings.SplitSeq(v.req.With[step.ForSteps], ",") {
		for _, n := range v.needsHere(ctx, name) {
			if neededBy[n] == nil {
				needs = append(needs, n)
				c.Argv = append(c.Argv, string(n.As), n.Command)
			}
			neededBy[n] = append(neededBy[n], name)
		}
	}
	shown := Command{Argv: []string{"look for the programs"}}
	out, err := v.host.Run(ctx, c)
	if NeverRan(err) {
		return step.Impossible("%v", err)
	}
	if err != nil {
		return v.couldNot(shown.String(), err)
	}
	answers := strings.Fields(out.Stdout)
	if len(answers) != 1+len(needs) {
		return unfamiliar(shown, out)
	}
	var lacks []step.Lack
	for i, n := range needs {
		lack := step.Lack{Program: n.Command, Tool: n.Tool}
		standIn := slices.IndexFunc(needs, func(other step.Need) bool { return other.Command == v.opts.standIn(n.Command) })
		switch answer := answers[1+i]; {
		case answer == "ok", answer == "missing" && (n.Optional || (standIn >= 0 && answers[1+standIn] == "ok")):
			continue
		case answer == "missing" && n.As == step.AsRoot:
			lack.Program, _, _ = strings.Cut(n.Command, " ")
		case answer == "refused" && n.As == step.InRootShell:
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

// ncclObstacle says why NCCL could not run on the node with any peers, or is nil.
func (v *visit) ncclObstacle() *step.Result {
	trial := *v
	trial.req.Step = v.req.With[step.ForSteps]
	return trial.nccl().obstacle
}

func addLack(lacks []step.Lack, lack step.Lack, steps []string) []step.Lack {
	i := slices.IndexFunc(lacks, func(l step.Lack) bool { return l.Program == lack.Program && l.Refused == lack.Refused })
	if i < 0 {
		i = len(lacks)
		lacks = append(lacks, lack)
	}
	lacks[i].Steps = slices.Compact(slices.Sorted(slices.Values(slices.Concat(lacks[i].Steps, steps))))
	return lacks
}
