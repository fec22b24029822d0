package agent

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/nodemend/nodemend/internal/agent/wire"
	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/probe" // also registers the steps that run on nodes
	"github.com/nodemend/nodemend/internal/step"
)

// Bounds on what a node can put into its incident.
const (
	maxAnswer  = 96 << 10
	maxSummary = 400
)

// readAnswer takes only what a probe could have said.
func readAnswer(req step.Request, data []byte) step.Result {
	var answer wire.Answer
	if len(data) > maxAnswer && !step.Lookup(req.Step).LargeAnswer {
		return unanswered(req, step.Impossible("the agent's answer takes %d bytes; the limit is %d", len(data), maxAnswer))
	}
	err := json.Unmarshal(data, &answer)
	answer.Summary = text.Line(answer.Summary, maxSummary)
	wanted := step.Builtin()[answer.Wants]
	switch {
	case answer.Version > wire.Version:
		return unanswered(req, step.Impossible("the agent answers in version %d, and this nodemend reads version %d: upgrade it", answer.Version, wire.Version))
	case err != nil,
		answer.Blame != "" && !slices.Contains(step.Blames(), string(answer.Blame)),
		!slices.Contains([]step.Verdict{step.Pass, step.Fail, step.Unknown, step.Again}, answer.Verdict),
		!slices.Contains([]step.Progress{step.NotYet, step.Maybe, step.Done}, answer.Progress):
		return unanswered(req, step.Resultf(step.Unknown, "the agent's answer is unfamiliar"))
	case answer.Wants != "" && (wanted.Kind != step.KindAction || wanted.Disrupts || !step.IsSoftFix(answer.Wants)):
		return unanswered(req, step.Impossible("the agent wants %.40q, which is no soft fix", answer.Wants))
	case !askedAbout(req, answer.MountFaults):
		return unanswered(req, step.Resultf(step.Unknown, "the agent's answer is about a mount that it was not asked about"))
	case !measuredBy(req, answer.Speeds):
		return unanswered(req, step.Resultf(step.Unknown, "the agent's answer has the speeds of a test that it was not asked to run"))
	case tooOldFor(req.Step, answer):
		const why = "the node's agent is too old for this check: upgrade nodemend-agent"
		return step.Result{Verdict: step.Pass, Summary: "not checked, since " + why, Blind: why}
	case answer.Refused:
		return notStarted(req, step.Result{Verdict: step.Unknown, Summary: answer.Summary, Permanent: answer.Permanent})
	}
	return answer.Result()
}

// tooOldFor recognises an agent that cannot run a check which the shipped playbooks run before a node returns.
func tooOldFor(check string, answer wire.Answer) bool {
	switch {
	case step.Lookup(check).PassesOnOldAgent:
		return answer.Refused && strings.HasPrefix(answer.Summary, probe.NoSuchProbe)
	case check == step.IBRate: // a newer one compares the ports with each other
		return answer.Permanent && strings.Contains(answer.Summary, "the node has no baseline")
	}
	return false
}

// askedAbout keeps a node from raising a filesystem's incident under a name of its own choosing.
func askedAbout(req step.Request, faults []step.MountFault) bool {
	asked := map[string]bool{}
	if req.Checks != nil {
		for _, m := range req.Checks.Storage.Of(req.Node) {
			asked[m.Path] = req.With[step.Mountpoint] == "" || req.With[step.Mountpoint] == m.Path
		}
	}
	return len(faults) <= len(asked) && !slices.ContainsFunc(faults, func(f step.MountFault) bool { return !asked[f.Path] })
}

// measuredBy keeps a node from speaking for another.
func measuredBy(req step.Request, speeds []step.Speed) bool {
	if len(speeds) == 0 {
		return true
	}
	s := speeds[0]
	return len(speeds) == 1 && req.Loads && s.Node == req.Node && slices.Equal(s.Peers, req.Peers) && max(s.Nodes, 1) == len(req.Peers)+1
}

func unreachable(summary string) step.Result {
	return step.Result{Verdict: step.Unknown, Summary: summary, Unreachable: true}
}

// notStarted is for a call that surely changed nothing.
func notStarted(req step.Request, r step.Result) step.Result {
	return r.WithProgress(req.Progress)
}

// unanswered is for a call that the agent may have carried out.
func unanswered(req step.Request, r step.Result) step.Result {
	r.Progress = req.Progress
	if req.Acts() {
		r.Progress = step.Maybe
	}
	return r
}

func interrupted(req step.Request, err error, r step.Result) step.Result {
	if errors.Is(err, wire.ErrNotSent) {
		return notStarted(req, r)
	}
	return unanswered(req, r)
}
