package probe

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/step"
)

func init() {
	register(step.Definition{
		Name:       step.NCCL,
		SpansNodes: true,
		Needs:      needsOfLoad(toolMPIRun, toolNCCLTest),
		Baselines:  []string{keyGPUs},
	}, probe{load: (*visit).nccl})
}

var (
	ncclRank   = regexp.MustCompile(`^#\s+Rank\s+(\d+)\s`)
	ncclFooter = regexp.MustCompile(`^# Out of bounds values\s*: \d+ (OK|FAILED)`)
	// ncclHeader is printed once the ranks have found each other.
	ncclHeader = regexp.MustCompile(`^#\s+size\s+count\s`)
	// ncclRow has size, count, type, redop and root; then time, algbw, busbw and #wrong, twice.
	ncclRow = regexp.MustCompile(`^(\d{1,18})\s+\d+\s+\w+\s+\w+\s+-?\d+` + strings.Repeat(`\s+[0-9.e+]+\s+[0-9.]+\s+([0-9.]+)\s+(N/A|[0-9][0-9.e+]*)`, 2) + `(\s|$)`)
)

// ncclTable is what all_reduce_perf printed.
type ncclTable struct {
	ranks int
	// size and busbw are those of the largest size. The average over all sizes says little.
	size  int64
	busbw float64
	// began: the ranks were launched. connected: they reached the all-reduce. whole: the table has its footer.
	began, connected, whole, corrupt bool
}

// mnnvl is the variable that lets NCCL use NVLink between nodes.
const mnnvl = "NCCL_MNNVL_ENABLE"

// avoidsRackNVLink is true of a pair in an NVLink rack. That needs IMEX, which a job's prolog starts, and mpirun does not.
// It is also true of a test that is meant for the ports.
func (v *visit) avoidsRackNVLink() bool {
	isPair := v.req.With[step.AsPair] != "" || v.req.Step == step.NCCLPair
	avoids := (isPair && v.opts.Jobs == nil) || v.req.With[step.OverNetwork] != ""
	return avoids && (v.sku.FabricManager == step.FabricInRack || v.sku.NCCLEnv[mnnvl] != "")
}

func (v *visit) ncclEnv() map[string]string {
	env := map[string]string{}
	maps.Copy(env, v.sku.NCCLEnv)
	if v.avoidsRackNVLink() {
		env[mnnvl] = "0"
	}
	return env
}

func (v *visit) ncclSizeGiB() int { return cmp.Or(v.sku.NCCLSizeGiB, v.req.Checks.NCCL.SizeGiB) }

func (v *visit) nccl() loadTest {
	policy := v.req.Checks.NCCL
	nodes := slices.Concat([]string{v.req.Node}, v.req.Peers)
	want, key := v.sku.NCCLAcrossRacks, "nccl_across_racks"
	// A site that has turned NVLink off itself has measured its figure for a rack that way.
	overridden := v.avoidsRackNVLink() && v.sku.NCCLEnv[mnnvl] != "0"
	if v.req.OneRack && !overridden {
		want, key = v.sku.NCCLInRack, "nccl_in_rack"
	}
	test := loadTest{timeout: policy.Timeout, obstacle: v.needsGPUs()}
	switch err := checkNCCLInput(nodes, v.sku.NCCLEnv); {
	case err != nil:
		test.obstacle = new(step.Impossible("%v", err))
	case policy.Timeout <= 0:
		test.obstacle = v.notInPolicy("nccl")
	case test.obstacle == nil:
		if v.opts.Jobs != nil {
			test.load = v.ranksOfJob()
		} else {
			test.load = v.mpirun(nodes)
		}
		test.judge = func(run runReport, retest bool) step.Result {
			v.keepOutput(test.load, run, 0)
			r := v.judgeNCCL(run, len(nodes), want, key, retest)
			if r.Verdict == step.Pass && overridden {
				r.Blind = "it ran without the rack's NVLink"
			}
			return r
		}
	}
	return test
}

// checkNCCLInput repeats the loader's check of the environment, since a request can come off the wire.
func checkNCCLInput(nodes []string, env map[string]string) error {
	for i, node := range nodes {
		if !cluster.ValidName(node) || slices.Contains(nodes[:i], node) {
			return fmt.Errorf("%.80q is not the name of one more node", node)
		}
	}
	for name, value := range env {
		if err := step.CheckNCCLVariable(name, value); err != nil {
			return err
		}
	}
	return nil
}

// mpirun reaches the peers by ssh.
func (v *visit) mpirun(nodes []string) load {
	gpus := strconv.Itoa(*v.sku.GPUs)
	argv := []string{
		v.opts.tool(toolMPIRun), "--allow-run-as-root", "-np", strconv.Itoa(*v.sku.GPUs * len(nodes)),
		"--host", strings.Join(nodes, ":"+gpus+",") + ":" + gpus, "--map-by", "ppr:" + gpus + ":node", "--bind-to", "none", "--wdir", "/",
	}
	env := v.ncclEnv()
	for _, name := range slices.Sorted(maps.Keys(env)) {
		argv = append(argv, "-x", name+"="+env[name])
	}
	return load{argv: append(argv, v.rankCommand()...), mode: modeOnce, needs: v.opts.tool(toolNCCLTest)}
}

// rankCommand gives each rank a timeout of its own, in case the launcher's node dies.
func (v *visit) rankCommand() []string {
	size := fmt.Sprintf("%dG", v.ncclSizeGiB())
	return []string{"timeout", "-k", "5", wholeSeconds(v.req.Checks.NCCL.Timeout), v.opts.tool(toolNCCLTest), "-b", size, "-e", size, "-g", "1", "-c", "1", "-n", "20"}
}

func (v *visit) judgeNCCL(run runReport, nodes int, want *step.Baseline, key string, retest bool) step.Result {
	policy, where := v.req.Checks.NCCL, "on "+text.Count(nodes, "node")
	table := parseNCCL(run.output(0))
	exit, _ := run.exit(0)
	switch ranks := nodes * *v.sku.GPUs; {
	case table.corrupt:
		return step.Resultf(step.Fail, "the all-reduce %s gave wrong values", where)
	case !table.began:
		return step.Resultf(step.Unknown, "the test could not be launched %s, which blames no node: %s", where, text.Line(strings.Trim(run.output(0), "-\n"), 200))
	case run.timedOut() && !table.connected:
		return step.Resultf(step.Unknown, "the test %s hung while it started, before any all-reduce, which blames no node", where)
	case run.timedOut() && !table.whole:
		return step.Resultf(step.Fail, "the all-reduce %s hangs: it did not end in %s", where, text.Duration(policy.Timeout))
	case run.timedOut():
		return step.Resultf(step.Unknown, "the all-reduce %s ended, but its launcher did not", where)
	case exit != 0:
		return step.Resultf(step.Unknown, "the all-reduce %s broke off, with exit %d", where, exit)
	case !table.whole || table.size == 0:
		return step.Resultf(step.Unknown, "the output of the all-reduce %s is cut short or unfamiliar", where)
	case table.ranks != 0 && table.ranks != ranks:
		return step.Resultf(step.Unknown, "the all-reduce had %d of %s: the MPI that launched it may not be the one that it was built with", table.ranks, text.Count(ranks, "rank"))
	case table.size != int64(v.ncclSizeGiB())<<30:
		return step.Resultf(step.Unknown, "the largest all-reduce was of %d bytes, but the baseline is for %d GiB: if that does not fit the GPUs, set nccl_size_gib for the SKU", table.size, v.ncclSizeGiB())
	}
	return v.judgeSpeeds(v.ncclSpeed(nodes, table.busbw, want, key), retest)
}

func parseNCCL(output string) (table ncclTable) {
	ranks := map[string]bool{}
	for line := range strings.Lines(output) {
		line = strings.TrimSpace(line)
		if m := ncclRank.FindStringSubmatch(line); m != nil {
			ranks[m[1]], table.began = true, true
		} else if ncclHeader.MatchString(line) {
			table.connected = true
		} else if m := ncclFooter.FindStringSubmatch(line); m != nil {
			table.whole = true
			table.corrupt = table.corrupt || m[1] == "FAILED"
		} else if m := ncclRow.FindStringSubmatch(line); m != nil {
			table.addRow(m[1], m[2], m[3], m[5])
		}
	}
	table.ranks = len(ranks)
	return table
}

func (t *ncclTable) addRow(size, busbw string, wrong ...string) {
	t.began, t.connected = true, true
	for _, word := range wrong {
		if count, _ := parseAmount(word); count > 0 {
			t.corrupt = true
		}
	}
	bytes, _ := strconv.ParseInt(size, 10, 64) // the pattern allows only digits
	if speed, ok := parseAmount(busbw); ok && bytes > t.size {
		t.size, t.busbw = bytes, speed
	}
}
