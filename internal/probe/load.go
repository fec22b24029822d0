package probe

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/step"
)

const (
	// endAllowance covers the time from a run's timeout to the SIGKILL of its last process.
	endAllowance = 20 * time.Second

	shortestWatch = time.Second
	longestWatch  = 15 * time.Second
)

// loadTest is what differs between the load tests.
type loadTest struct {
	timeout time.Duration
	// obstacle is set, in place of load and judge, if the test cannot run as things are set up.
	obstacle *step.Result
	load     load
	// judge is given a run that ended by itself or by its timeout. Again asks for one more run.
	judge func(run runReport, retest bool) step.Result
}

type loadMemo struct {
	// Run numbers the folder, so that a retest or a retry does not find the run before it.
	Run    int  `json:"run,omitempty"`
	Retest bool `json:"retest,omitempty"`
	// Speeds are those of the runs before a retest.
	Speeds [][]float64 `json:"speeds,omitempty"`
	// CUDA12 is set if the run is of the programs for CUDA 12.
	CUDA12 bool `json:"cuda12,omitempty"`
	// StartedAt is set once a start was sent, or the run was seen.
	StartedAt time.Time     `json:"started_at,omitzero"`
	Timeout   time.Duration `json:"timeout,omitempty"`
	HasPeers  bool          `json:"has_peers,omitempty"`
	// EndsBy is when the node's timeout has surely ended the run. It is counted from the call after
	// the one that may have started it, since a step cannot tell how long its own call takes.
	EndsBy time.Time `json:"ends_by,omitzero"`
}

func (m loadMemo) started() bool { return !m.StartedAt.IsZero() }

// loading is one call of a load test.
type loading struct {
	*visit
	build func(*visit) loadTest
	test  loadTest
	memo  loadMemo
}

func (v *visit) runLoadTest(ctx context.Context, build func(*visit) loadTest) step.Result {
	memo, err := step.Recall[loadMemo](v.req)
	if err != nil {
		return step.Impossible("%v", err).WithProgress(v.req.Progress)
	}
	v.opts.cuda12 = memo.CUDA12
	test := build(v)
	l := &loading{visit: v, build: build, test: test, memo: memo}
	allowance := jobAllowance // Slurm ends a job on each of its nodes
	if v.opts.Jobs == nil {
		allowance = endAllowance
		l.memo.HasPeers = memo.HasPeers || len(v.req.Peers) > 0
	}
	if memo.EndsBy.IsZero() {
		l.memo.EndsBy = v.req.Now.Add(max(memo.Timeout, test.timeout) + allowance)
	}
	if v.req.Stop {
		return l.stop(ctx)
	}
	run, err := l.ask(ctx, "watch")
	switch {
	case err != nil || run.state != runAbsent:
	case memo.started():
		run, err = l.ask(ctx, "stop") // in case the start is still on its way
	case !memo.EndsBy.IsZero():
		// A start in this call, and then a crash, would leave a deadline that is too early.
		return l.over(step.Resultf(step.Unknown, "the node answers again, and the test had not started"))
	default:
		return l.start(ctx)
	}
	switch {
	case err == nil:
		return l.follow(run)
	case errors.Is(err, ErrHung) && l.memo.started(): // the node answers, so the load itself is stuck
		return l.stillRunning(err.Error())
	case l.mayRun():
		return l.awaitTimeout(err.Error())
	}
	return l.over(l.couldNotAsk(err))
}

func (l *loading) start(ctx context.Context) step.Result {
	if l.test.obstacle != nil {
		return *l.test.obstacle
	}
	l.memo.StartedAt, l.memo.Timeout, l.memo.EndsBy = l.req.Now, l.test.timeout, time.Time{}
	run, err := l.ask(ctx, "start", l.test.load.startArgs(l.test.timeout)...)
	if missing, ok := errors.AsType[MissingError](err); ok && l.opts.standIn(missing.Program) != "" {
		run, err = l.startStandIn(ctx, missing)
	}
	switch {
	case NeverRan(err):
		return l.over(l.couldNotAsk(err))
	case err != nil:
		return l.again("the test may have started: " + err.Error())
	case run.state == runRunning:
		l.evidence = append(l.evidence, Record(Command{Argv: l.test.load.argv, Root: l.opts.Jobs == nil}, Output{Stdout: "started"}, nil))
		return l.again(l.runningSummary())
	case run.value("status") == "" && run.instead == nil:
		return l.again("the test has not started as it should")
	}
	return l.follow(run)
}

// startStandIn tries the program for CUDA 12. If that is missing too, the error names the first.
func (l *loading) startStandIn(ctx context.Context, missing MissingError) (runReport, error) {
	l.opts.cuda12, l.memo.CUDA12 = true, true
	l.test = l.build(l.visit)
	run, err := l.ask(ctx, "start", l.test.load.startArgs(l.test.timeout)...)
	if errors.Is(err, MissingError{l.test.load.needs}) {
		l.opts.cuda12, l.memo.CUDA12 = false, false
		l.test = l.build(l.visit)
		return run, missing
	}
	return run, err
}

func (l *loading) follow(run runReport) step.Result {
	if !l.memo.started() {
		l.memo.StartedAt = l.req.Now
	}
	switch {
	case run.state == runRunning:
		return l.stillRunning(l.runningSummary())
	case run.instead != nil:
		return l.over(*run.instead)
	case l.mayRunOnPeers(run):
		return l.awaitTimeout("the run has vanished, but may go on on the other nodes")
	case run.value("status") == "":
		return l.over(step.Resultf(step.Unknown, "the run has vanished, as after a reboot, or never started"))
	case run.value("stopped") != "" || (run.value("status") != "0" && !run.timedOut()):
		return l.over(step.Resultf(step.Unknown, "the run was stopped before its end"))
	case l.test.obstacle != nil:
		return l.over(*l.test.obstacle)
	}
	l.runs = l.memo.Speeds
	result := l.test.judge(run, l.memo.Retest)
	if result.Verdict == step.Again {
		l.memo = loadMemo{Run: l.memo.Run + 1, Retest: true, Speeds: l.runs}
		return l.again(result.Summary)
	}
	return l.over(result)
}

func (l *loading) stop(ctx context.Context) step.Result {
	run, err := l.ask(ctx, "stop")
	switch {
	case errors.Is(err, ErrHung) && l.memo.started():
		return l.stillRunning(err.Error())
	case err != nil && l.mayRun():
		return l.awaitTimeout(err.Error())
	case err != nil:
		return step.Resultf(step.Pass, "the test never started, or its timeout has ended it")
	case run.state == runRunning:
		r := l.stillRunning("stopping the test")
		r.After = shortestWatch
		return r
	case l.memo.started() && l.mayRunOnPeers(run):
		return l.awaitTimeout("the run has vanished, but may go on on the other nodes")
	}
	return step.Resultf(step.Pass, "the test is not running")
}

func (l *loading) ask(ctx context.Context, verb string, args ...string) (runReport, error) {
	if l.opts.Jobs != nil {
		return l.askJob(ctx, verb)
	}
	return l.askRun(ctx, verb, l.memo.Run, args...)
}

// askRun runs the script, about the request's run of that number. It is left out of the evidence, where it
// would crowd out the run's output.
func (v *visit) askRun(ctx context.Context, verb string, number int, args ...string) (runReport, error) {
	folder := loadFolder(v.req.ID, number)
	out, err := v.host.Run(ctx, loadCommand(verb, folder, args...))
	var run runReport
	if err == nil {
		run, err = parseRunReport(out.Stdout)
	}
	if err != nil {
		v.evidence = append(v.evidence, Record(Command{Argv: []string{verb, folder}}, out, err))
	}
	return run, err
}

func (l *loading) couldNotAsk(err error) step.Result {
	if missing, ok := errors.AsType[MissingError](err); ok {
		for _, name := range slices.Sorted(maps.Keys(defaultTools)) {
			if l.opts.tool(name) == missing.Program {
				return step.Impossible("%v: install it, set its path as nodes.tools.%s, or add %s to skip in checks.yaml", missing, name, l.req.Step)
			}
		}
	}
	if l.opts.Jobs != nil {
		return l.couldNot("srun", err)
	}
	return l.couldNot("sh", err)
}

// mayRun reports whether a load may be on a node that cannot be asked.
func (l *loading) mayRun() bool {
	return (l.memo.started() || l.req.Progress != step.NotYet) && l.req.Now.Before(l.memo.EndsBy)
}

// mayRunOnPeers reports whether mpirun may have gone without ending its ranks.
func (l *loading) mayRunOnPeers(run runReport) bool {
	return l.memo.HasPeers && run.value("status") == "" && l.req.Now.Before(l.memo.EndsBy)
}

func (l *loading) runningSummary() string {
	return fmt.Sprintf("the test is running, for at most %s", text.Duration(max(l.memo.Timeout, l.test.timeout)))
}

func (l *loading) stillRunning(summary string) step.Result {
	if l.req.Now.Before(l.memo.EndsBy) {
		return l.again(summary)
	}
	return step.Impossible("the test has outlived its timeout, and cannot be killed: look for processes stuck in the driver, or reboot the node").WithProgress(step.Maybe)
}

func (l *loading) awaitTimeout(why string) step.Result {
	r := l.again(fmt.Sprintf("waiting until %s, when the test's timeout has ended it: %s", text.Time(l.req.Wall(l.memo.EndsBy)), why))
	if !l.memo.started() {
		r.After = bootRecheck
	}
	return r
}

func (l *loading) again(summary string) step.Result {
	after := shortestWatch
	if l.memo.started() {
		after = min(max(l.req.Now.Sub(l.memo.StartedAt)/4, shortestWatch), longestWatch)
	}
	return step.Result{Verdict: step.Again, Summary: summary, After: after, Memo: step.Memo(l.memo), Progress: step.Maybe}
}

// over gives the verdict on a load that has ended. A retry of an unknown one gets a run of its own.
func (l *loading) over(r step.Result) step.Result {
	if r.Verdict == step.Unknown {
		r.Memo = step.Memo(loadMemo{Run: l.memo.Run + 1, Retest: l.memo.Retest, Speeds: l.memo.Speeds})
	}
	return r
}

// keepOutput stores as evidence what one copy of the program wrote.
func (v *visit) keepOutput(l load, run runReport, number int) {
	exit, _ := run.exit(number)
	v.evidence = append(v.evidence, Record(Command{Argv: l.argv, Root: v.opts.Jobs == nil}, Output{Stdout: run.output(number), Exit: exit}, nil))
}

// needsGPUs is the result of a load test on a node whose number of GPUs is not known, or else nil.
func (v *visit) needsGPUs() *step.Result {
	if v.sku.GPUs == nil || *v.sku.GPUs < 1 {
		return new(v.noBaseline("the test loads each GPU", "gpus"))
	}
	return nil
}
