package probe_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/responders/node"
	"github.com/nodemend/nodemend/test/fakenode"
)

func leaves(file, content string) func(*fake) {
	return func(n *fake) {
		if n.Files == nil {
			n.Files = map[string]string{}
		}
		n.Files["load/"+file] = content
	}
}

func both(first, second func(*fake)) func(*fake) { return func(n *fake) { first(n); second(n) } }
func inOneRack(req *step.Request)                { req.OneRack = true }
func answering(n *fake)                          { n.Connection = fakenode.Answers }

// slowRig has a load that runs until the test ends it.
func slowRig(t *testing.T, test string, peers ...string) *rig {
	n := fakenode.GB300(name)
	n.LoadTime = loadTimeout
	var others []fake
	for _, peer := range peers {
		others = append(others, fakenode.GB300(peer))
	}
	r := newRig(t, n, test, others...)
	r.req.Peers, r.req.OneRack = peers, true
	return r
}

func (r *rig) expectLoads(want int) []fakenode.Load {
	r.Helper()
	loads := r.nodes.Loads()
	if len(loads) != want {
		r.Fatalf("%d loads ran, want %d", len(loads), want)
	}
	return loads
}

func (r *rig) outlastTimeout() { r.req.Now = r.req.Now.Add(loadTimeout + time.Minute) }
func (r *rig) crash()          { r.req.Memo, r.req.Progress = nil, step.Maybe }

func TestEveryLoadTest(t *testing.T) {
	for _, test := range loadTests {
		t.Run(test, func(t *testing.T) {
			eachRow(t, test, []row{
				{"healthy", nil, pass, ""},
				{"unreachable before anything began", off, unreachable, ""},
				{"no sudo", noSudo, impossible, "sudoers"},
				{"killed by someone", leaves("status", "143"), unknown, "stopped before its end"},
				{"it could not start", both(leaves("out.0", "no CUDA"), leaves("exit.0", "1")), unknown, "no CUDA"},
			})
			eachRow(t, test, []row{{"no baseline", nil, impossible, "add " + test + " to skip"}}, noBaseline)
			eachRow(t, test, []row{{"not in the policy", nil, impossible, "checks.yaml has no " + test}},
				func(req *step.Request) { req.Checks = &step.Checks{SKUs: req.Checks.SKUs} })
			eachRow(t, test, []row{{"as a plain check", nil, impossible, "only as a load test"}}, func(req *step.Request) { req.Loads = false })
		})
	}
}

func TestGEMM(t *testing.T) {
	eachRow(t, step.GEMM, []row{
		{"slow", broken(fakenode.SlowGEMM), fail, "the slowest GPU, 0, reaches 185.0 TFLOPS"},
		{"only tuning", leaves("out.2", "GFlops:1.9e+06\n"), unknown, "cut short"},
		{"no number", leaves("out.2", "starting\nGFlops:NaN\n"), unknown, "cut short"},
		{"hung", both(leaves("exit.1", ""), leaves("status", "124")), unknown, "did not end"},
		{"a wrapper's table", leaves("out.1", "hostname,gpu0_gflops,gpu1_gflops\nhost,0,900000\n"), fail, "1, reaches 900.0"},
		{"a table with no reading", leaves("out.0", "hostname,gpu0_gflops,gpu1_gflops\nhost,0,900000\n"), unknown, ""},
	})
}

func TestThermal(t *testing.T) {
	eachRow(t, step.Thermal, []row{
		{"overheats", broken(fakenode.Overheats), fail, "GPU 0 throttled (hw_thermal_slowdown)"},
		{"fails under load", leaves("exit.0", "1"), fail, "failed under load"},
		{"ends early", leaves("seconds", "3"), unknown, "ended early"},
		{"hung", leaves("status", "124"), unknown, "did not end"},
		{"a GPU was not sampled", leaves("samples", "0, 0x0000000000000004"), unknown, "incomplete"},
		{"not installed", func(n *fake) { n.Missing = []string{"dcgmproftester13", "dcgmproftester12"} }, impossible, "nodes.tools.dcgmproftester"},
	})
}

func TestNCCL(t *testing.T) {
	const row1G, footer = "1073741824 1 float sum -1 1.0 900.0 900.0 0 1.0 900.0 900.0 0\n", "# Out of bounds values : 0 OK\n"
	eachRow(t, step.NCCL, []row{
		{"slow", broken(fakenode.SlowNCCL), fail, "93.70 GB/s, below the limit of 600"},
		{"corrupt", broken(fakenode.CorruptNCCL), fail, "wrong values"},
		{"hung", broken(fakenode.HungNCCL), fail, "hangs"},
		{"the launch hangs", both(broken(fakenode.HungNCCL), leaves("out.0", "")), unknown, "blames no node"},
		{"cut short", leaves("out.0", row1G), unknown, "cut short"},
		{"another size", leaves("out.0", row1G+footer), unknown, "the baseline is for 16 GiB"},
		{"ranks that run alone", leaves("out.0", strings.Repeat("#  Rank 0 Pid 1\n"+row1G+footer, 4)), unknown, "1 of 4 ranks"},
		{"not installed", missing("/opt/nccl-tests/build/all_reduce_perf"), impossible, "nodes.tools.nccl_test"},
	}, inOneRack)
	eachRow(t, step.NCCL, []row{{"across racks", func(n *fake) { n.BusBW = 200 }, pass, "180 is enough"}})
	for _, peer := range []string{"a,b", "-x", name} {
		eachRow(t, step.NCCL, []row{{"the peer " + peer, nil, impossible, "not the name"}}, func(req *step.Request) { req.Peers = []string{peer} })
	}
	eachRow(t, step.NCCL, []row{{"code in the environment", nil, impossible, "LD_PRELOAD"}},
		func(req *step.Request) { req.Checks.SKUs[0].NCCLEnv = map[string]string{"LD_PRELOAD": "x"} })
}

func TestNCCLAcrossNodes(t *testing.T) {
	for title, c := range map[string]struct {
		spoil func(*fakenode.Cluster)
		want  outcome
	}{
		"healthy":           {func(*fakenode.Cluster) {}, pass},
		"a slow peer":       {func(c *fakenode.Cluster) { c.Change("gpu-3", broken(fakenode.SlowNCCL)) }, fail},
		"a dead peer":       {func(c *fakenode.Cluster) { c.Change("gpu-3", off) }, unknown},
		"a bad rack":        {func(c *fakenode.Cluster) { c.BreakRack(name, "gpu-2", "gpu-3") }, fail},
		"across two halves": {func(c *fakenode.Cluster) { c.SplitRack([]string{name, "gpu-2"}, []string{"gpu-3"}) }, fail},
		"within one half":   {func(c *fakenode.Cluster) { c.SplitRack([]string{name, "gpu-2", "gpu-3"}, nil) }, pass},
	} {
		t.Run(title, func(t *testing.T) {
			r := slowRig(t, step.NCCL, "gpu-2", "gpu-3")
			r.req.Checks.SKUs[0].NCCLEnv = map[string]string{"NCCL_IB_SL": "1"}
			c.spoil(r.nodes)
			r.expect(again, "running")
			r.change((*fake).FinishLoads)
			r.expect(c.want, "on 3 nodes")
			command := strings.Join(r.expectLoads(1)[0].Argv, " ")
			if !strings.Contains(command, "-np 12 --host gpu-1:4,gpu-2:4,gpu-3:4 ") || !strings.Contains(command, "-x NCCL_IB_SL=1 timeout") {
				t.Errorf("it ran %s", command)
			}
		})
	}
}

func TestAToolsPathComesFromTheSettings(t *testing.T) {
	r := slowRig(t, step.GEMM)
	node.New(node.Settings{SSH: r.nodes.SSH(), Tools: map[string]string{"ubergemm": "/opt/gemm"}}).Run(t.Context(), r.req)
	if argv := r.expectLoads(1)[0].Argv; !slices.Equal(argv, []string{"/opt/gemm", "--time_to_run", "60", "--adapters"}) {
		t.Errorf("it ran %q", argv)
	}
}

func TestAMarginalSpeedIsTestedOnceMore(t *testing.T) {
	for second, want := range map[float64]outcome{1750: pass, 1700: fail} {
		r := newRig(t, fakenode.GB300(name), step.GEMM)
		r.change(func(n *fake) { n.TFLOPS = 1750 })
		r.expect(again, "once more")
		r.change(func(n *fake) { n.TFLOPS = second })
		r.expect(want, "")
		r.expectLoads(2)
	}
}

func TestACrashStartsNoSecondLoad(t *testing.T) {
	r := slowRig(t, step.Thermal)
	r.change(func(n *fake) { n.CutAt = "load start" })
	r.expect(again, "may have started")
	r.crash()
	r.expect(again, "running")
	r.change((*fake).FinishLoads)
	for range 2 {
		r.crash()
		r.expect(pass, "")
	}
	r.expectLoads(1)
}

func TestASilentNodeGivesNoVerdictBeforeTheTimeout(t *testing.T) {
	for _, crashed := range []bool{false, true} {
		r := slowRig(t, step.GEMM)
		r.expect(again, "running")
		if r.change(off); crashed {
			r.crash()
		}
		r.expect(again, "waiting until")
		r.req.Now = r.req.Now.Add(loadTimeout)
		r.expect(again, "waiting until")
		r.outlastTimeout()
		r.expect(unreachable, "")
	}
}

func TestNoLoadStartsUnderAnEarlierDeadline(t *testing.T) {
	r := slowRig(t, step.GEMM)
	r.crash()
	r.change(off)
	r.expect(again, "waiting until")
	r.change(answering)
	r.expect(unknown, "had not started")
	r.expectLoads(0)
	r.expect(again, "running")
}

func TestARunLostToARebootIsUnknownAndARetryRunsAfresh(t *testing.T) {
	r := slowRig(t, step.GEMM)
	r.expect(again, "running")
	r.change(func(n *fake) { n.Reboot(); n.Changes = nil })
	r.expect(unknown, "vanished")
	r.expect(again, "running")
	r.expectLoads(2)
}

func TestRanksOnPeersAreWaitedOutWhenTheLauncherReboots(t *testing.T) {
	for stop, want := range map[bool]outcome{false: unknown, true: pass} {
		r := slowRig(t, step.NCCL, "gpu-2")
		r.expect(again, "running")
		r.change(func(n *fake) { n.Reboot(); n.Changes = nil })
		r.req.Stop = stop
		r.expect(again, "other nodes")
		r.outlastTimeout()
		r.expect(want, "")
	}
}

func TestALoadThatCannotBeKilledGoesToAPerson(t *testing.T) {
	r := slowRig(t, step.GEMM)
	r.expect(again, "running")
	r.expect(again, "running")
	r.outlastTimeout()
	r.expect(impossible, "outlived its timeout")
	r.expectProgress(step.Maybe)
}

func TestStop(t *testing.T) {
	t.Run("a running load, with no memo and no baseline", func(t *testing.T) {
		r := slowRig(t, step.Thermal)
		r.expect(again, "running")
		r.crash()
		noBaseline(&r.req)
		r.req.Stop = true
		r.expect(pass, "not running")
		if load := r.expectLoads(1)[0]; !load.Killed || load.Running() {
			t.Errorf("got %+v", load)
		}
	})
	t.Run("one that never was", func(t *testing.T) {
		r := slowRig(t, step.NCCL, "gpu-2")
		r.req.Stop = true
		r.expect(pass, "")
		r.expectLoads(0)
	})
	t.Run("on a silent node", func(t *testing.T) {
		r := slowRig(t, step.GEMM)
		r.expect(again, "running")
		r.change(off)
		r.req.Stop = true
		r.expect(again, "waiting until")
		r.outlastTimeout()
		r.expect(pass, "timeout")
	})
}
