package step

import (
	"slices"
	"strings"
	"unicode"

	"github.com/nodemend/nodemend/bus"
)

// The steps of an acceptance. The executor carries them out, by running other load tests.
const (
	// BurnIn runs load tests in a loop.
	BurnIn = "load-loop"
	// NCCLRack runs NCCL by pairs, and then on all of the rack's nodes that have come to this step.
	NCCLRack = "nccl-rack"
)

// OverNetwork is the argument of NCCL that keeps it off a rack's NVLink, so that the ports are tested.
const OverNetwork = "over-network"

// Skipped is the verdict of a finding whose test checks.yaml leaves out.
const Skipped = "skipped"

func init() {
	Register(Definition{
		Name:  BurnIn,
		Spec:  Spec{Kind: KindCheck, NeedsIdle: true, Scope: bus.ScopeNode, Params: Params{"tests": {AnyLoadTests}, "for": {AnyDuration}}},
		Where: OnNode,
		Uses:  GEMM,
	})
	Register(Definition{
		Name:  NCCLRack,
		Spec:  Spec{Kind: KindCheck, NeedsIdle: true, Scope: bus.ScopeNode, Params: Params{}},
		Where: OnNode,
		Uses:  NCCL,
	})
}

// TestsOfLoop lists the tests that the arguments of BurnIn name, or else its own.
func TestsOfLoop(with map[string]string) []string {
	if names := Names(with["tests"]); len(names) > 0 {
		return names
	}
	return []string{GEMM, Thermal, NCCL}
}

// NoLoad says why BurnIn with these arguments would put no load on a node. It is empty if a test is left, or if
// the site skips the loop itself. A profile skips the tests, so that alone is nobody's choice to do without the loop.
func (c *Checks) NoLoad(with map[string]string) string {
	tests := TestsOfLoop(with)
	if slices.Contains(c.Skip, BurnIn) || slices.ContainsFunc(tests, func(name string) bool { return !slices.Contains(c.Skip, name) }) {
		return ""
	}
	return "checks.yaml skips " + strings.Join(tests, ", ") + ", so no load would be put on a node; " +
		"install their programs and take them out of skip, or add " + BurnIn + " to skip to do without"
}

// Names splits an argument that lists steps, with spaces or commas between them.
func Names(list string) []string {
	return strings.FieldsFunc(list, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
}

// Outcome is one node's verdict in a test that it took together with others.
type Outcome struct {
	Verdict  Verdict       `json:"verdict"`
	Summary  string        `json:"summary"`
	Blame    Blame         `json:"blame,omitempty"`
	Findings []bus.Finding `json:"findings,omitempty"`
}

// Result is the outcome as the node's own. The test has had its retries.
func (o Outcome) Result() Result {
	return Result{Verdict: o.Verdict, Summary: o.Summary, Blame: o.Blame, Permanent: o.Verdict == Unknown, Findings: o.Findings}
}
