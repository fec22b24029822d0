package probe_test

import (
	"testing"

	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/test/fakenode"
)

func TestLoadTestsOfAKindWithNoFigure(t *testing.T) {
	rigOf := func(test string, edit func(*fake)) *rig {
		n := fakenode.GB300(name)
		edit(&n)
		r := newRig(t, n, test)
		sku := &r.req.Checks.SKUs[0]
		sku.GEMM, sku.NCCLInRack, sku.NCCLAcrossRacks = nil, nil, nil
		return r
	}
	rigOf(step.GEMM, func(*fake) {}).expectSeeing(blind, "no gemm_tflops")
	rigOf(step.NCCL, func(*fake) {}).expectSeeing(blind, "no nccl_across_racks")
	rigOf(step.NCCL, broken(fakenode.HungNCCL)).expect(fail, "hangs")

	r := rigOf(step.GEMM, leaves("out.2", "starting\nGFlops:185000\n"))
	r.expect(again, "once more")
	r.expect(fail, "the slowest GPU, 2,")
}
