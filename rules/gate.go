package rules

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/open-policy-agent/opa/v1/metrics"
	"github.com/open-policy-agent/opa/v1/rego"
	"github.com/open-policy-agent/opa/v1/topdown"

	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/lib/yamlfile"
	"github.com/nodemend/nodemend/internal/step"
)

// gateTimeout bounds one decision, over all files.
const gateTimeout = time.Second

// Verdict is the gate's answer.
type Verdict string

// The verdicts, from the mildest to the strictest.
const (
	Allow    Verdict = "allow"
	Wait     Verdict = "wait"
	Approval Verdict = "approval"
	Observe  Verdict = "observe"
	Deny     Verdict = "deny"
)

var byStrictness = []Verdict{Allow, Wait, Approval, Observe, Deny}

// Question is the gate's input.
type Question struct {
	// Now is in nanoseconds since 1970, as Rego's time functions take it.
	Now      int64        `json:"now"`
	Action   string       `json:"action"`
	Incident GateIncident `json:"incident"`
	Node     GateNode     `json:"node"`
	Counts   Counts       `json:"counts"`
	Limits   Allowance    `json:"limits"`
	History  History      `json:"history"`
	Slurm    Slurm        `json:"slurm"`
	// Job is set when a requeue is about one job. One for all of a node's jobs is asked without it first.
	Job *GateJob `json:"job,omitempty"`
	// Order is set if a person has asked for what leads the incident, and Approval once one has approved this action.
	// A gate that denies with Approval set turns that approver down, and the action goes on waiting.
	Order    *GatePerson `json:"order,omitempty"`
	Approval *GatePerson `json:"approval,omitempty"`

	// Reboots is set for a site's command that is a reboot method, and counts the node's reboots. The gate
	// is then asked about the action reboot too, and the stricter decision holds.
	Reboots *int `json:"-"`
}

// GatePerson is who has ordered or approved.
type GatePerson struct {
	By string `json:"by"`
	// OwnLogin is false for the shared token, whose holder can give any name.
	OwnLogin bool `json:"own_login"`
}

// GateIncident is the incident as the gate sees it, with the fault that leads it.
type GateIncident struct {
	ID       string            `json:"id"`
	Issue    string            `json:"issue"`
	Playbook string            `json:"playbook"`
	Rank     int               `json:"rank"`
	Labels   map[string]string `json:"labels"`
	Observed bool              `json:"observed"`
	Scope    string            `json:"scope"`
	// ByHand: an operator asked for it. Adopts: it takes over somebody else's drain.
	ByHand bool `json:"by_hand"`
	Adopts bool `json:"adopts"`
	// Planned: an operator asked for it, and the node or rack has no fault.
	Planned bool `json:"planned"`
	// Reported: the cloud has accepted a report, and the hardware is not back yet.
	Reported bool `json:"reported"`
}

// GateNode is the node as the gate sees it. For a rack it has no name, and the partitions of all its nodes.
type GateNode struct {
	Name       string   `json:"name"`
	Partitions []string `json:"partitions"`
	Rack       string   `json:"rack"`
	// Out is set when Slurm has it down or drained already, so that a drain takes nothing more away.
	Out bool `json:"out"`
}

// Counts is what the limits are compared with. None includes the action that is being decided.
// For planned work they count every node and action. For a fault they leave out planned work, and
// the nodes that it and tests hold count as available.
type Counts struct {
	Nodes        int `json:"nodes"`
	OutOfService int `json:"out_of_service"`
	// Available is by partition, for those of the node.
	Available map[string]int `json:"available"`
	Rebooting int            `json:"rebooting"`
	Drains    Usage          `json:"drains"`
	Replaces  Usage          `json:"replaces"`
	// OnNode counts this action on this node within its window. For a remedy other than reboot,
	// only earlier incidents count.
	OnNode   int `json:"on_node"`
	Borrowed int `json:"borrowed"`
	// Planned counts the healthy nodes that orders hold.
	Planned int `json:"planned"`
	// Nodes that the action is about: all of them, those with jobs, and those not yet held.
	Involved int `json:"involved"`
	Busy     int `json:"busy"`
	Taking   int `json:"taking"`
	// Parts is by "partition:NAME" and "rack:NAME", for those of the nodes involved.
	Parts map[string]PartCounts `json:"parts"`
}

// PartCounts is the counts of one partition or rack.
type PartCounts struct {
	OutOfService int `json:"out_of_service"`
	Rebooting    int `json:"rebooting"`
	Involved     int `json:"involved"`
	Taking       int `json:"taking"`
}

// Usage is how much of a limit's window is used.
type Usage struct {
	Used int `json:"used"`
	// FreesIn is the seconds until the oldest use leaves the window.
	FreesIn int `json:"frees_in"`
}

// Decision is the gate's answer.
type Decision struct {
	Verdict Verdict
	Reason  string
	// RetryAfter is 0 if the gate named no time.
	RetryAfter time.Duration
	// Limit, with Wait, names a queue: those that wait on one limit go through it worst first.
	Limit string
	// OverTime, with Limit and RetryAfter, says that only time makes room, so that a node's return need not wake the queue.
	OverTime bool
	// Skip, with Deny, leaves out the rung and climbs, where a plain denial asks a person.
	Skip bool
	// Behind, with Approval, is another file's wait, which an approval of this one does not lift.
	Behind *Decision
}

// ErrGateTimeout is wrapped by the error of a gate that ran out of time.
var ErrGateTimeout = fmt.Errorf("it took longer than %s", gateTimeout)

// Decide asks each file of the gate, and returns the strictest decision. A gate that fails or gives
// no answer returns an error, together with a denial that says so.
func (p *Policy) Decide(q Question) (Decision, error) {
	own, err := p.decideOne(q)
	if q.Reboots == nil || err != nil {
		return own, err
	}
	q.Action = step.Reboot
	q.Counts.OnNode = *q.Reboots
	reboot, err := p.decideOne(q)
	return stricter(reboot, own), err
}

// stricter prefers a among equals. An approval keeps the other's wait behind it.
func stricter(a, b Decision) Decision {
	if b.strictness() > a.strictness() {
		a, b = b, a
	}
	if a.Verdict == Approval && a.Behind == nil {
		a.Behind = b.Behind
		if b.Verdict == Wait {
			a.Behind = &b
		}
	}
	return a
}

func (p *Policy) decideOne(q Question) (Decision, error) {
	decision, err := p.decide(q)
	if errors.Is(err, ErrGateTimeout) {
		decision, err = p.decide(q) // once may be a machine that stalled
	}
	if err != nil {
		return Decision{Verdict: Deny, Reason: "the gate failed: " + text.Line(err.Error(), 300)}, err
	}
	return holdPlanned(q, holdRequeue(q, p.Limits.holdDeallocation(q, decision))), nil
}

func (p *Policy) decide(q Question) (Decision, error) {
	q.History = q.History.forRego()
	input, err := regoTerm(reflect.ValueOf(q))
	if err != nil {
		return Decision{}, err
	}
	// For a context with a deadline, OPA would start a goroutine for each file.
	stop := topdown.NewCancel()
	defer time.AfterFunc(gateTimeout, stop.Cancel).Stop()
	options := []rego.EvalOption{
		rego.EvalParsedInput(input.Value), rego.EvalTime(time.Unix(0, q.Now)), rego.EvalExternalCancel(stop), rego.EvalMetrics(metrics.NoOp()),
	}
	var strictest, wait *Decision
	var asked []string // one approval answers every file that asks for one, so the approver must see them all
	for _, f := range p.gate {
		results, err := f.query.Eval(context.Background(), options...)
		if err != nil && stop.Cancelled() {
			return Decision{}, fmt.Errorf("%s: %w", f.name, ErrGateTimeout)
		}
		if err != nil {
			return Decision{}, err
		}
		if len(results) == 0 {
			continue
		}
		decision, err := readDecision(results[0].Expressions[0])
		if err != nil {
			return Decision{}, fmt.Errorf("%s: %w", f.name, err)
		}
		if decision.Verdict == Observe && q.Incident.Observed {
			decision.Verdict = Allow // so that it does not hide another file's limit
		}
		if decision.Verdict == Wait && wait == nil {
			wait = &decision
		}
		if decision.Verdict == Approval && !slices.Contains(asked, decision.Reason) {
			asked = append(asked, decision.Reason)
		}
		if strictest == nil || decision.strictness() > strictest.strictness() {
			strictest = &decision
		}
	}
	if strictest == nil {
		return Decision{}, errors.New("no file gave a decision")
	}
	if strictest.Verdict == Approval {
		strictest.Reason, strictest.Behind = strings.Join(asked, ", and "), wait
	}
	return *strictest, nil
}

// strictness puts a plain denial above one that lets the ladder go on.
func (d Decision) strictness() int {
	if d.Verdict == Deny && !d.Skip {
		return len(byStrictness)
	}
	return slices.Index(byStrictness, d.Verdict)
}

func readDecision(value *rego.ExpressionValue) (Decision, error) {
	var answer struct {
		Verdict    Verdict         `json:"verdict"`
		Reason     string          `json:"reason"`
		RetryAfter json.RawMessage `json:"retry_after"`
		Limit      string          `json:"limit"`
		OverTime   bool            `json:"over_time"`
		Skip       bool            `json:"skip"`
	}
	raw, err := json.Marshal(value.Value)
	if err != nil || json.Unmarshal(raw, &answer) != nil || !slices.Contains(byStrictness, answer.Verdict) {
		return Decision{}, fmt.Errorf(`the decision %.100s is not {"verdict", "reason"} with one of the verdicts %v`, raw, byStrictness)
	}
	d := Decision{
		Verdict: answer.Verdict,
		Reason:  cmp.Or(text.Line(answer.Reason, 300), "the gate gave no reason"),
		Skip:    answer.Skip && answer.Verdict == Deny,
	}
	if d.Verdict == Wait {
		d.Limit = text.Line(answer.Limit, 100)
	}
	var seconds float64
	var length yamlfile.Duration
	switch {
	case answer.RetryAfter == nil:
	case json.Unmarshal(answer.RetryAfter, &seconds) == nil:
		d.RetryAfter = time.Duration(min(max(seconds, 0), LongestWindow.Seconds()) * float64(time.Second))
	case json.Unmarshal(answer.RetryAfter, &length) == nil:
		d.RetryAfter = time.Duration(length)
	default:
		return Decision{}, fmt.Errorf(`retry_after is %.40s; want seconds, or a text such as "10m"`, answer.RetryAfter)
	}
	d.OverTime = answer.OverTime && d.Limit != "" && d.RetryAfter > 0
	return d, nil
}

// Final reports whether no approval can go past the verdict.
func (v Verdict) Final() bool { return v == Deny || v == Observe }
