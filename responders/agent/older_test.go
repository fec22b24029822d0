package agent

import (
	"testing"

	"github.com/nodemend/nodemend/internal/agent/wire"
	"github.com/nodemend/nodemend/internal/step"
)

func TestAnOlderAgentHoldsNoNodeBackAndClearsNoFault(t *testing.T) {
	unknownStep := wire.Answer{Verdict: step.Unknown, Permanent: true, Refused: true, Summary: `no probe is named "x"`}
	noRate := wire.Answer{Verdict: step.Unknown, Permanent: true, Summary: "the node has 8 InfiniBand ports, but the node has no baseline: set ib_rate"}
	for check, answer := range map[string]wire.Answer{step.PCIeWidth: unknownStep, step.HostMemory: unknownStep, step.IBRate: noRate} {
		if got := readAnswer(step.Request{Step: check}, step.Memo(answer)); got.Verdict != step.Pass || got.Blind == "" {
			t.Errorf("%s: got %+v", check, got)
		}
	}
	if got := readAnswer(step.Request{Step: step.Xids}, step.Memo(unknownStep)); got.Verdict != step.Unknown {
		t.Errorf("xids: got %+v", got)
	}
}
