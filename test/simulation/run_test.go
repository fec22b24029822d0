package simulation

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/controller/dispatch"
	"github.com/nodemend/nodemend/internal/core"
	"github.com/nodemend/nodemend/internal/core/inhibit"
	"github.com/nodemend/nodemend/internal/executor"
	"github.com/nodemend/nodemend/internal/sim"
	"github.com/nodemend/nodemend/internal/sim/runner"
	"github.com/nodemend/nodemend/internal/step"
)

const (
	clusterSize = 10
	rackSize    = 6
	rackName    = "r1"
	// fewSlots lets so small a cluster fill the dispatcher's pools. It is the least that keeps one for first tries.
	fewSlots = 4

	bootLength    = 2 * time.Minute
	slurmSavesIn  = 5 * time.Second
	resumeTimeout = 5 * time.Minute
	rebootTimeout = 8 * time.Minute

	troubleLasts = 40 * time.Minute
	// longestSpell is the longest that a fault goes on by itself.
	longestSpell = 30 * time.Minute
	// patience is how long incidents get to end, or to ask for a person, once faults have stopped.
	patience = 30 * time.Hour
	maxSteps = 400_000

	traceLength = 40
)

var epoch = time.Date(2026, 3, 4, 9, 0, 0, 0, time.UTC)

// run is the play of one seed.
type run struct {
	clock
	seed    uint64
	random  *rand.Rand
	enabled map[string]bool
	steps   int
	// ahead and slurmAhead are how wrong the clocks of nodemend and of Slurm are.
	ahead, slurmAhead time.Duration

	world *sim.Cluster
	// kube is nil unless Slurm runs on Kubernetes.
	kube           *kubernetes
	nodes          []string
	slurm          cluster.Scheduler
	executor       *executor.Executor
	disk           disk
	silences       []inhibit.Silence
	filesystemFull bool
	unpauses       int
	// hangUntil is by node.
	hangUntil map[string]time.Time
	// orders are by their givers.
	orders    map[string]core.Order
	trainings []*training

	policy    *policy
	limits    dispatch.Limits
	enforce   bool
	processes []*process
	// holder is the latest term, which may have ended.
	holder  *term
	watchAt time.Time

	oracle  *oracle
	met     tally
	verbose bool
	trace   []line
	failure *failure
}

// tally counts how often each fault struck, and each check had something to judge.
type tally map[string]int

func (t tally) add(name string) { t[name]++ }

// line is formatted only if it is read.
type line struct {
	at           time.Time
	node, format string
	args         []any
}

func (l line) String() string {
	return fmt.Sprintf("%s %-6s %s", l.at.Format("15:04:05.000"), l.node, fmt.Sprintf(l.format, l.args...))
}

type failure struct {
	rule rule
	line
}

func play(seed uint64, verbose bool) *run {
	r := &run{clock: clock{timers: runner.NewClock(epoch), now: epoch}, seed: seed, random: rand.New(rand.NewPCG(seed, 8)), enabled: map[string]bool{}, met: tally{}, orders: map[string]core.Order{}, verbose: verbose}
	defer r.stopTasks()
	r.setUp()
	r.planFaults()
	r.runFor(troubleLasts)
	r.calmDown()
	r.settle()
	r.oracle.judgeRest()
	r.clearUp()
	return r
}

func (r *run) setUp() {
	for i := range clusterSize {
		r.nodes = append(r.nodes, nodeName(i))
	}
	r.world = sim.New(sim.Settings{
		Nodes: clusterSize, Racks: map[string][]string{rackName: r.nodes[:rackSize]}, Boot: bootLength, ResumeTimeout: resumeTimeout,
		ReturnToService: pick(r, 1, 2), PowerSaving: pick(r, "", "", "old", "new"), CloudNodes: pick(r, false, true),
	}, func() time.Time { return r.now })
	r.policy, r.enforce = pick(r, loadPolicies()[:2]...), r.random.IntN(10) > 0
	r.limits = dispatch.Live()
	r.limits.Slots = pick(r, 1, fewSlots, fewSlots, r.limits.Slots)
	r.hangUntil = map[string]time.Time{}
	r.oracle = newOracle(r)
	r.kube = newKubernetes(r)
	r.world.Witness(r.oracle.see)
	r.connect(r.world.Executor(r.policy.Steps(), rebootTimeout))
	for _, name := range []string{"nodemend-a", "nodemend-b", "nodemend-c"}[:pick(r, 1, 2, 2, 3)] {
		r.processes = append(r.processes, &process{name: name})
	}
	r.note("", "%d nodemends, with the policy %s and %d slots in each pool", len(r.processes), r.policy.name, r.limits.Slots)
	r.keepLeases()
}

func (r *run) runFor(d time.Duration) {
	for end := r.now.Add(d); r.failure == nil; r.steps++ {
		do := r.next(end)
		if r.keepLeases(); do == nil {
			return
		}
		do()
		r.watchLeases()
		r.kube.step()
		r.oracle.judgeStep()
		if r.steps == maxSteps {
			r.fail(sound, "", "it is still busy after %d steps", maxSteps)
		}
	}
}

// calmDown lets the outages run out. What is broken stays so.
func (r *run) calmDown() {
	clear(r.enabled)
	r.note("", "no more faults")
	r.runFor(longestSpell)
	if !r.enforce || !r.holder.enforce {
		r.enforce = true
		r.holder.end("is restarted to enforce")
		r.runFor(time.Minute)
	}
	r.reload(loadPolicies()[r.random.IntN(2)])
	r.unpause()
	r.runFor(keepsNodesFor + 2*pollEvery)
	r.oracle.judgeJobsAtRest()
	r.endJobs()
}

// settle runs until every incident has ended or asks for a person, and has done so for a while.
func (r *run) settle() {
	var busy *bus.Incident
	r.meet(comesToRest, len(r.disk.open()) > 0)
	for began, quiet := r.now, 0; quiet < 2 && r.since(began) < patience && r.failure == nil; quiet++ {
		for _, node := range r.nodes {
			if truth := r.world.Truth(node); truth.ReportOpen {
				r.happen("report-resolved", "", node)
			} else if h := r.oracle.nodes[node].hold; h != nil && h.repaired && !truth.Running && !truth.Booting {
				r.happen("boots", "", node) // a provider starts what it has repaired
			}
		}
		r.runFor(max(3*time.Minute, r.since(began)/16))
		open := r.disk.open()
		if busy = nil; slices.ContainsFunc(open, func(i *bus.Incident) bool { busy = i; return !asksForPerson(i, open) }) {
			quiet = -1
		} else {
			busy = nil
		}
	}
	if busy != nil {
		r.fail(comesToRest, busy.Node, "%s is still %s: %s", busy.ID, busy.State, busy.Reason)
	}
}

func asksForPerson(incident *bus.Incident, open []*bus.Incident) bool {
	// An order waits for room for days. Its giver sees why, and the way out.
	ordersWait := incident.Limit != "" && isPlanned(incident.Issue)
	if ordersWait || incident.State == bus.Attention || incident.State == bus.Approval || incident.Kept {
		return incident.Next != ""
	}
	i := slices.IndexFunc(open, func(parent *bus.Incident) bool {
		return parent != incident && (parent.ID == incident.Parent || incident.Next == "see nodemend explain "+parent.ID)
	})
	return incident.State == bus.Waiting && i >= 0 && asksForPerson(open[i], open)
}

// clearUp is the person who comes at last, mends everything, and takes the ways out that nodemend offers.
func (r *run) clearUp() {
	r.happen("next-hosts-good", "", r.nodes...)
	r.happen("registers-whole", "", r.nodes...)
	for _, node := range r.nodes {
		for _, d := range defects {
			r.world.Script(node, d.check, sim.Script{})
		}
		r.world.Script(node, step.GPUCount, sim.Script{})
		r.world.SetBoot(node, bootLength)
		if truth := r.world.Truth(node); truth.Away || !truth.Slurmd {
			r.happen("boots", "", node)
		}
	}
	r.controlCampaigns(core.OrderCancel)
	r.meet(wayOut, r.oracle.stranded() != "")
	for round := 0; round < 12 && r.failure == nil && r.oracle.stranded() != ""; round++ {
		if round < 3 {
			r.answer(true)
		} else {
			r.forceBack()
		}
		r.runFor(5 * time.Minute)
	}
	stranded := r.oracle.stranded()
	r.check(wayOut, stranded, stranded == "", "it cannot be got back into service")
}

func (r *run) forceBack() {
	for _, incident := range r.disk.open() {
		if incident.State == bus.Attention || incident.State == bus.Approval || incident.State == bus.Replacing {
			r.order(core.Order{Verb: core.OrderCancel, Nodes: []string{incident.ID}})
		}
	}
	for _, node := range r.nodes {
		if truth := r.world.Truth(node); truth.Away || (!truth.Slurmd && !truth.Booting) {
			r.happen("boots", "", node)
		} else if truth.Drain || truth.Down {
			r.order(core.Order{Verb: core.OrderUndrain, Force: true, Nodes: []string{node}})
		}
	}
}

func pick[T any](r *run, options ...T) T { return options[r.random.IntN(len(options))] }

func (r *run) between(least, most time.Duration) time.Duration {
	return least + time.Duration(r.random.Int64N(int64(most-least)))
}

// lasts keeps since at the time from which something has applied, and at zero while it does not.
func (r *run) lasts(since *time.Time, applies bool) {
	if !applies {
		*since = time.Time{}
	} else if since.IsZero() {
		*since = r.now
	}
}

func (r *run) latency(longest time.Duration) time.Duration { return r.between(longest/20, longest) }

func (r *run) note(node, format string, args ...any) {
	if r.failure == nil {
		r.trace = append(r.trace, line{r.now, node, format, args})
	}
}

func (r *run) traceChange(change *bus.Change) {
	for _, entry := range change.Entries {
		r.note(change.Node, "    | %s %s %s %s: %s", change.ID, entry.Kind, entry.Step, entry.Verdict, entry.Text)
	}
}

func (r *run) check(about rule, node string, holds bool, format string, args ...any) {
	if !holds && !r.oracle.forgivesLoss(about, node) {
		r.fail(about, node, format, args...)
	}
}

func (r *run) fail(about rule, node, format string, args ...any) {
	if r.failure == nil {
		r.failure = &failure{about, line{r.now, node, format, args}}
	}
}

// story is the trace, or its last lines about one node and the cluster as a whole.
func (r *run) story(node string, length int) string {
	var lines []string
	for _, l := range r.trace {
		if node == "" || l.node == "" || l.node == node {
			lines = append(lines, l.String())
		}
	}
	return strings.Join(lines[max(0, len(lines)-length):], "\n")
}

func (r *run) describeFailure() string {
	f := r.failure
	return fmt.Sprintf("seed %d breaks %s\n%s\nto repeat it, with the whole trace: make simulate SEED=%d\n%s",
		r.seed, f.rule, f.line, r.seed, r.story(f.node, traceLength))
}
