package controller

import (
	"strings"
	"testing"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/core"
	"github.com/nodemend/nodemend/internal/sim"
	"github.com/nodemend/nodemend/internal/step"
)

func TestOnlyAReportThatCannotBeFiledOffersReplaceDone(t *testing.T) {
	r := newClockRig(t)
	r.world = sim.New(sim.Settings{Nodes: 40, Boot: 3 * time.Minute, ResumeTimeout: 10 * time.Minute, NoCloud: true}, func() time.Time { return r.now })
	r.restart()
	r.world.Script("gpu-2", step.GPUState, sim.Script{Verdict: step.Fail})
	r.orderAsShown(core.OrderReplace, "gpu-1", "")
	r.orderAsShown(core.OrderReboot, "gpu-2", "")
	r.run(time.Hour)
	for node, want := range map[string]bool{"gpu-1": true, "gpu-2": false} {
		if next := r.wantState(node, bus.Attention).Next; strings.Contains(next, "nodemend replace --done "+node) != want {
			t.Errorf("%s: %s", node, next)
		}
	}
}
