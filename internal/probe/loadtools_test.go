package probe_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/test/fakenode"
)

func TestALoadTestRunsOnADCGMForCUDA12(t *testing.T) {
	for test, program := range map[string]string{
		step.GEMM:    "/usr/libexec/datacenter-gpu-manager-4/plugins/cuda13/updated/ubergemm",
		step.Thermal: "dcgmproftester13",
	} {
		r := slowRig(t, test)
		r.change(missing(program))
		r.expect(again, "running")
		r.change((*fake).FinishLoads)
		evidence := evidenceOf(r.expect(pass, ""))
		if want := strings.Replace(program, "13", "12", 1); r.expectLoads(1)[0].Argv[0] != want || !strings.Contains(evidence, want) {
			t.Errorf("%s did not run %s:\n%s", test, want, evidence)
		}
	}
}

func TestAPairInARackRunsWithoutItsNVLink(t *testing.T) {
	r := slowRig(t, step.NCCL, "gpu-2")
	r.req.With = map[string]string{step.AsPair: "yes"}
	r.req.Checks.SKUs[0].NCCLEnv = map[string]string{"NCCL_MNNVL_ENABLE": "1"}
	r.change(func(n *fake) { n.BusBW = 200 })
	r.expect(again, "running")
	r.change((*fake).FinishLoads)
	r.expect(pass, "180 is enough")
	if argv := r.expectLoads(1)[0].Argv; !slices.Contains(argv, "NCCL_MNNVL_ENABLE=0") || slices.Contains(argv, "NCCL_MNNVL_ENABLE=1") {
		t.Errorf("it ran %q", argv)
	}
}

func TestNCCLBlamesNoNodeForItsStartOrItsSize(t *testing.T) {
	hungAtStart := both(broken(fakenode.HungNCCL), leaves("out.0", "#  Rank 0 Pid 1\n"))
	eachRow(t, step.NCCL, []row{{"the ranks never find each other", hungAtStart, unknown, "hung while it started"}})

	r := newRig(t, fakenode.GB300(name), step.NCCL)
	r.req.Checks.SKUs[0].NCCLSizeGiB = 8
	r.expect(pass, "")
	if command := strings.Join(r.expectLoads(1)[0].Argv, " "); !strings.Contains(command, "-b 8G -e 8G") {
		t.Errorf("it ran %s", command)
	}
}
