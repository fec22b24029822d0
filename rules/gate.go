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

// Verdict says whether an action may go ahead.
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

// Decision is the gate's answer: a verdict, and its reason.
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
