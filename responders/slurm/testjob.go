package slurm

import (
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/lib/proc"
	"github.com/nodemend/nodemend/internal/lib/text"
)

// This file runs a load test as a job. srun is a child of nodemend's, and brings the output back, so the
// nodes need neither ssh nor a shared folder. A job does not outlive nodemend.

const (
	// The name of a test's job is one of these prefixes, and its first node. So is a held test's reservation.
	heldTestPrefix = "nodemend_test."
	idleTestPrefix = "nodemend_idle."
	// testComment starts the comment of each, which keeps it out of the failed jobs and the restarts.
	testComment = "nodemend-test:"

	// queueLimit is how long a test may wait for its nodes.
	queueLimit = 20 * time.Second
	// prologAllowance is added to a test's time limit.
	prologAllowance = 2 * time.Minute
	// testsKeptFor is how long the result of a test is kept after its end.
	testsKeptFor = 10 * time.Minute
)

var (
	_ cluster.TestRunner = (*Responder)(nil)

	taskTimedOut = regexp.MustCompile(`(?m)^srun: error: .*: Exited with exit code 124$`)
)

// test is one run of srun.
type test struct {
	job     cluster.TestJob
	comment string
	// done is closed once srun has ended, and out and err are set.
	done chan struct{}
	out  proc.Output
	err  error
	kill context.CancelFunc
	// yieldsTo lists the partitions whose queued jobs end the test.
	yieldsTo []string

	// The rest is guarded by the lock of tests.
	started bool
	cut     string
	gaveWay bool
	// endedAt is when the test was seen to have left Slurm.
	endedAt time.Time
}

// tests is what this process knows of the tests that it has started.
type tests struct {
	sync.Mutex
	byName map[string]*test
	// lifts are by node.
	lifts map[string]*lift
	// strays has the time at which a poll first showed a test's reservation without its test.
	strays map[string]time.Time

	preemption recent[cluster.Preemption]
	queued     recent[map[string]bool]
}

func testName(job cluster.TestJob) string {
	if job.OnIdle {
		return idleTestPrefix + job.Nodes[0]
	}
	return heldTestPrefix + job.Nodes[0]
}

func isTestJob(j cluster.EndedJob) bool { return strings.HasPrefix(j.Comment, testComment) }

func (t *test) exited() bool {
	select {
	case <-t.done:
		return true
	default:
		return false
	}
}

// find returns the job's own test, or nil, and reports whether another is under way under its name.
func (ts *tests) find(job cluster.TestJob) (own *test, taken bool) {
	ts.Lock()
	defer ts.Unlock()
	t := ts.byName[testName(job)]
	if t == nil || t.job.ID == job.ID {
		return t, false
	}
	return nil, !t.exited()
}

func (ts *tests) add(t *test) {
	ts.Lock()
	defer ts.Unlock()
	maps.DeleteFunc(ts.byName, func(_ string, t *test) bool { return !t.endedAt.IsZero() && time.Since(t.endedAt) > testsKeptFor })
	ts.byName[testName(t.job)] = t
}

// cutShort keeps the first reason that is given. The test may be nil.
func (ts *tests) cutShort(t *test, gaveWay bool, why string) {
	ts.Lock()
	defer ts.Unlock()
	if t != nil && t.cut == "" {
		t.cut, t.gaveWay = why, gaveWay
	}
}

func notStarted(format string, args ...any) cluster.TestRun {
	return cluster.TestRun{State: cluster.TestEnded, Cut: "the job was not started: " + fmt.Sprintf(format, args...)}
}

// StartTest returns once the job has its nodes, or has been refused.
func (r *Responder) StartTest(ctx context.Context, job cluster.TestJob) (cluster.TestRun, error) {
	if err := checkNames(job.Nodes...); err != nil {
		return cluster.TestRun{}, err
	}
	switch own, taken := r.tests.find(job); {
	case own != nil:
		return r.WatchTest(ctx, job)
	case taken:
		return notStarted("another test is running on %s", job.Nodes[0]), nil
	case job.OnIdle:
		return r.startOnIdle(ctx, job)
	}
	return r.startOnHeld(ctx, job)
}

// launch starts srun, with the options that place the job.
func (r *Responder) launch(job cluster.TestJob, gres string, placement ...string) *test {
	ctx, kill := context.WithTimeout(context.Background(), queueLimit+job.Limit+2*prologAllowance)
	t := &test{job: job, comment: testComment + rand.Text()[:8], done: make(chan struct{}), kill: kill}
	argv := slices.Concat([]string{"srun"}, srunOptions(job, gres), placement, r.srunOptions,
		[]string{"--job-name=" + testName(job), "--comment=" + t.comment}, job.Argv)
	r.tests.add(t)
	go func() {
		defer close(t.done)
		defer kill()
		t.out, t.err = proc.Run(ctx, proc.Cmd{Argv: slices.Concat(r.env.launcher, argv), Env: r.env.extra, Dir: "/"})
	}()
	return t
}

// srunOptions keep nodemend's environment and its limits, such as that on locked memory, from the job.
func srunOptions(job cluster.TestJob, gres string) []string {
	minutes := (job.Limit + prologAllowance + time.Minute - 1) / time.Minute
	mpi := "none"
	if job.Ranks > 0 {
		mpi = "pmix"
	}
	options := []string{
		"--nodelist=" + cluster.Compress(job.Nodes), fmt.Sprint("--nodes=", len(job.Nodes)), fmt.Sprint("--ntasks-per-node=", max(1, job.Ranks)),
		"--exclusive", "--mem=0", "--cpu-bind=none", "--mpi=" + mpi, "--kill-on-bad-exit=1",
		fmt.Sprintf("--immediate=%.0f", queueLimit.Seconds()), fmt.Sprintf("--time=%d", minutes),
		"--export=NONE", "--propagate=NONE", "--chdir=/", "--input=none",
	}
	if gpus := gpusInGres(gres); gpus > 0 {
		options = append(options, fmt.Sprint("--gres=gpu:", gpus))
	}
	return options
}

// WatchTest asks Slurm nothing about a held test while its srun runs.
func (r *Responder) WatchTest(ctx context.Context, job cluster.TestJob) (cluster.TestRun, error) {
	t, _ := r.tests.find(job)
	switch {
	case t == nil:
		return cluster.TestRun{}, nil
	case t.exited():
		return r.clearAway(ctx, job, t)
	case job.OnIdle:
		return r.watchOnIdle(ctx, t)
	}
	return cluster.TestRun{State: cluster.TestRunning}, r.redrain(ctx, job.Nodes)
}

// StopTest cancels the job. It is running until its epilog has ended.
func (r *Responder) StopTest(ctx context.Context, job cluster.TestJob) (cluster.TestRun, error) {
	if err := checkNames(job.Nodes...); err != nil {
		return cluster.TestRun{}, err
	}
	t, taken := r.tests.find(job)
	if taken {
		return cluster.TestRun{State: cluster.TestEnded}, nil
	}
	r.tests.cutShort(t, false, "the job was cancelled")
	return r.clearAway(ctx, job, t)
}

// clearAway ends whatever Slurm still has of the job, and then gives the result. The test is nil if it is not this process's.
func (r *Responder) clearAway(ctx context.Context, job cluster.TestJob, t *test) (cluster.TestRun, error) {
	listed, err := r.listTests(ctx, testName(job))
	if err != nil {
		return cluster.TestRun{}, err
	}
	if left, err := r.cancelTests(ctx, listed); left || err != nil {
		return cluster.TestRun{State: cluster.TestRunning}, err
	}
	if t != nil && !t.exited() {
		t.kill() // it may be about to submit the job, so Slurm is asked once more
		<-t.done
		return r.clearAway(ctx, job, t)
	}
	if !job.OnIdle {
		if err := r.unreserveTest(ctx, job); err != nil {
			return cluster.TestRun{}, err
		}
	}
	if t == nil {
		return cluster.TestRun{State: cluster.TestEnded}, nil
	}
	if job, found := t.among(listed); found && job.state != cluster.JobCompleted && job.state != cluster.JobFailed {
		r.tests.cutShort(t, job.state == "PREEMPTED", fmt.Sprintf("job %s ended as %s%s", job.id, job.state, text.Suffix(": ", t.complaint())))
	}
	return r.tests.resultOf(t), nil
}

func (ts *tests) resultOf(t *test) cluster.TestRun {
	ts.Lock()
	defer ts.Unlock()
	t.endedAt = time.Now()
	switch {
	case t.cut != "":
		return cluster.TestRun{State: cluster.TestEnded, Cut: t.cut, GaveWay: t.gaveWay}
	case t.err != nil:
		return cluster.TestRun{State: cluster.TestEnded, Cut: "srun: " + t.err.Error()}
	}
	return cluster.TestRun{
		State: cluster.TestEnded, Stdout: string(t.out.Stdout), Stderr: string(t.out.Stderr), Exit: t.out.Exit, TimedOut: taskTimedOut.Match(t.out.Stderr),
	}
}

// complaint is what srun said last. It must have exited.
func (t *test) complaint() string { return errorOutput(proc.Output{Stderr: t.out.Stderr}) }

// listedTest is a test's job in squeue.
type listedTest struct{ id, state, comment string }

func (l listedTest) hasLeft() bool {
	return l.state != cluster.JobCompleting && slices.Contains(endedStates, l.state)
}

func (t *test) among(listed []listedTest) (listedTest, bool) {
	if i := slices.IndexFunc(listed, func(l listedTest) bool { return l.comment == t.comment }); i >= 0 {
		return listed[i], true
	}
	return listedTest{}, false
}

// listTests has slurmctld send only the jobs of nodemend's own user, so that the queue's length costs nothing.
func (r *Responder) listTests(ctx context.Context, name string) (listed []listedTest, err error) {
	out, err := r.run(ctx, "squeue", "--all", "-h", "-t", "all", "-u", ownUser(), "-o", "%i|%T|%j|%k")
	for line := range strings.Lines(string(out)) {
		c := strings.Split(strings.TrimSpace(line), "|")
		if len(c) != 4 || !strings.HasPrefix(c[3], testComment) || c[2] != name {
			continue
		}
		if _, err := strconv.ParseUint(c[0], 10, 32); err == nil {
			listed = append(listed, listedTest{c[0], c[1], c[3]})
		}
	}
	return listed, err
}

// cancelTests reports whether any of the jobs has yet to leave its nodes.
func (r *Responder) cancelTests(ctx context.Context, listed []listedTest) (left bool, err error) {
	var ids []string
	for _, job := range listed {
		left = left || !job.hasLeft()
		if !slices.Contains(endedStates, job.state) {
			ids = append(ids, job.id)
		}
	}
	if len(ids) > 0 {
		_, err = r.run(ctx, append([]string{"scancel", "--quiet"}, ids...)...)
	}
	return left, err
}

// awaitNodes returns once the job has got its nodes, or srun has given up.
func (r *Responder) awaitNodes(ctx context.Context, t *test) error {
	var queued, started bool
	err := await(ctx, queueLimit+5*time.Second, func() (bool, error) {
		exited := t.exited()
		listed, err := r.listTests(ctx, testName(t.job))
		job, found := t.among(listed)
		queued = queued || found
		started = found && job.state != cluster.JobPending && job.state != "CANCELLED"
		return started || exited, err
	})
	switch {
	case err != nil:
	case started:
		r.tests.Lock()
		defer r.tests.Unlock()
		t.started = true
	case t.exited() && t.err == nil:
		r.tests.cutShort(t, queued, "the job did not start: "+t.complaint())
	case !t.exited():
		r.tests.cutShort(t, queued, "the job did not get its nodes within "+text.Duration(queueLimit))
		t.kill()
	}
	return err
}

// await asks with growing pauses, until the answer is yes or the limit has passed.
func await(ctx context.Context, limit time.Duration, holds func() (bool, error)) error {
	deadline := time.Now().Add(limit)
	for pause := 50 * time.Millisecond; time.Now().Before(deadline); pause = min(2*pause, time.Second) {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
		if yes, err := holds(); yes || err != nil {
			return err
		}
	}
	return nil
}
