package slurm

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/nodemend/nodemend/internal/cluster"
)

// Slurm starts no job on a drained node. So a test of held nodes reserves them, resumes them, starts its job
// in the reservation, and drains them again. The reservation lasts until the job has ended.
//
// To whoever reads through this Responder, the nodes are drained and idle throughout. After a crash the
// reservation is what tells the lifted drain from a person's resume.

const (
	// responseLimit is how long slurmctld may take to ping a node that was resumed.
	responseLimit = 15 * time.Second
	// strayAfter is how long a test's reservation may be there without its test before a person is told.
	strayAfter = 2 * time.Minute

	lostToTest = "the start of a load test's job"
	// unknownReason is for a node whose own reason went with a crash.
	unknownReason = "load_test " + cluster.Tag
)

// lift is a drain that was lifted for a test.
type lift struct {
	reason string
	// controller is the start of the slurmctld that ran before the lift. A later one may have lost the new drain.
	controller time.Time
	// drainedAt is when the drain was put back, and endedAt when the reservation was removed.
	drainedAt, endedAt time.Time
	// forgetAt comes after the job's time limit, so that a test that nobody has seen to its end conceals nothing for good.
	forgetAt time.Time
}

func (r *Responder) startOnHeld(ctx context.Context, job cluster.TestJob) (cluster.TestRun, error) {
	if run, err := r.clearAway(ctx, job, nil); err != nil || run.State != cluster.TestEnded {
		return run, err
	}
	controller, err := r.Started(ctx)
	if err != nil {
		return cluster.TestRun{}, err
	}
	nodes, err := r.readNodes(ctx, job.Nodes)
	if err != nil {
		return cluster.TestRun{}, err
	}
	partitions := slices.Clone(nodes[job.Nodes[0]].Partitions)
	for _, name := range job.Nodes {
		node := nodes[name]
		if !node.Held() || node.Busy || node.NotResponding || node.Rebooting || node.Fail || node.Off {
			return notStarted("Slurm shows %s as %s", name, node), nil
		}
		partitions = slices.DeleteFunc(partitions, func(p string) bool { return !slices.Contains(node.Partitions, p) })
	}
	if len(partitions) == 0 {
		return notStarted("no partition has all of %s", cluster.Compress(job.Nodes)), nil
	}
	_, err = r.write(ctx, "create", "reservation", "ReservationName="+testName(job), "StartTime=now", "Duration=UNLIMITED",
		"Flags=MAINT,IGNORE_JOBS", "Users="+ownUser(), "Nodes="+cluster.Compress(job.Nodes))
	if refused(err) {
		return notStarted("no reservation could be made: %v", err), nil
	} else if err != nil {
		return cluster.TestRun{}, err
	}

	r.tests.lift(nodes, controller, job.Limit)
	err = r.resumeAndLaunch(ctx, job, nodes[job.Nodes[0]].Gres, partitions)
	if err := cmp.Or(err, r.redrain(context.WithoutCancel(ctx), job.Nodes)); err != nil {
		return cluster.TestRun{}, err
	}
	return r.WatchTest(ctx, job)
}

func (r *Responder) resumeAndLaunch(ctx context.Context, job cluster.TestJob, gres string, partitions []string) error {
	if _, err := r.Resume(ctx, job.Nodes); err != nil {
		return err
	}
	// A job that has to queue would wait for the scheduler's next round.
	err := await(ctx, responseLimit, func() (bool, error) {
		nodes, err := r.readFlags(ctx, job.Nodes)
		return !slices.ContainsFunc(job.Nodes, func(name string) bool { return nodes[name].NotResponding }), err
	})
	if err != nil {
		return err
	}
	return r.awaitNodes(ctx, r.launch(job, gres, "--reservation="+testName(job), "--partition="+strings.Join(partitions, ",")))
}

// redrain puts back those of the nodes' drains that are still lifted. It leaves alone a drain that has come meanwhile.
func (r *Responder) redrain(ctx context.Context, names []string) error {
	reasons := r.tests.lifted(names)
	if len(reasons) == 0 {
		return nil
	}
	names = slices.Sorted(maps.Keys(reasons))
	nodes, err := r.readFlags(ctx, names)
	if err != nil {
		return err
	}
	byReason := map[string][]string{}
	for _, name := range names {
		if node, known := nodes[name]; known && (failedProlog(node) || (!node.Drain && !node.TakenBySomeone())) {
			byReason[reasons[name]] = append(byReason[reasons[name]], name)
		}
	}
	for reason, names := range byReason {
		if _, err := r.update(ctx, names, "State=DRAIN", "Reason="+reason); err != nil {
			return err
		}
	}
	r.tests.eachLift(names, func(l *lift) { l.drainedAt = time.Now() })
	return nil
}

// failedProlog reports whether Slurm has drained the node for a job's prolog. It would have kept the reason of a drained one.
func failedProlog(node cluster.Node) bool {
	return node.Drain && strings.HasPrefix(node.Reason, "Prolog ")
}

// unreserveTest removes the reservation, once each node that a crash has left without its drain has it back.
func (r *Responder) unreserveTest(ctx context.Context, job cluster.TestJob) error {
	reserved, err := r.readMaintenance(ctx)
	if err != nil {
		return err
	}
	names, isReserved := reserved.tests[testName(job)]
	if len(names) > 0 {
		controller, err := r.Started(ctx)
		if err != nil {
			return err
		}
		r.tests.doubt(names, controller)
	}
	names = slices.Concat(names, job.Nodes)
	if err := r.redrain(ctx, names); err != nil {
		return err
	}
	if isReserved {
		if _, err := r.write(ctx, "delete", "ReservationName="+testName(job)); err != nil {
			return err
		}
	}
	r.tests.eachLift(names, func(l *lift) { l.endedAt = cmp.Or(l.endedAt, time.Now()) })
	return nil
}

func (ts *tests) lift(nodes map[string]cluster.Node, controller time.Time, limit time.Duration) {
	ts.Lock()
	defer ts.Unlock()
	for name, node := range nodes {
		ts.lifts[name] = &lift{reason: node.Reason, controller: controller, forgetAt: time.Now().Add(limit + testsKeptFor)}
	}
}

// doubt takes a drain for lifted if an earlier process lifted it, or slurmctld has restarted since. A reservation
// that outlives its test, since slurmctld has lost its removal, says nothing of the drain.
func (ts *tests) doubt(names []string, controller time.Time) {
	ts.Lock()
	defer ts.Unlock()
	for _, name := range names {
		switch l := ts.lifts[name]; {
		case l == nil:
			ts.lifts[name] = &lift{reason: unknownReason, controller: controller, forgetAt: time.Now().Add(testsKeptFor)}
		case l.endedAt.IsZero() && !l.controller.Equal(controller):
			l.controller, l.drainedAt = controller, time.Time{}
		}
	}
}

// lifted returns the reasons of the drains that are still to be put back.
func (ts *tests) lifted(names []string) map[string]string {
	ts.Lock()
	defer ts.Unlock()
	reasons := map[string]string{}
	for _, name := range names {
		if l := ts.lifts[name]; l != nil && l.drainedAt.IsZero() {
			reasons[name] = l.reason
		}
	}
	return reasons
}

func (ts *tests) eachLift(names []string, change func(*lift)) {
	ts.Lock()
	defer ts.Unlock()
	for _, name := range names {
		if l := ts.lifts[name]; l != nil {
			change(l)
		}
	}
}

// conceal takes the test out of a reading of the node that began at that time.
func (l *lift) conceal(node *cluster.Node, began time.Time) {
	lasts := func(until time.Time) bool { return until.IsZero() || !until.Before(began) }
	if lasts(l.drainedAt) && (!node.TakenOut() || failedProlog(*node)) {
		node.Drain, node.Reason, node.LostTo = true, l.reason, ""
		node.NotResponding = node.Down && node.NotResponding // a resumed node shows it until its next ping
	}
	node.Busy = node.Busy && !lasts(l.endedAt)
}

func (ts *tests) conceal(nodes map[string]cluster.Node, began time.Time) map[string]cluster.Node {
	ts.Lock()
	defer ts.Unlock()
	for name, node := range nodes {
		if l := ts.lifts[name]; l != nil {
			l.conceal(&node, began)
			nodes[name] = node
		}
	}
	return nodes
}

// amend does the same to a poll. It also says where a crash during a test has cost a node its drain.
func (ts *tests) amend(s *cluster.Snapshot, reserved map[string][]string, began time.Time) {
	ts.Lock()
	defer ts.Unlock()
	maps.DeleteFunc(ts.lifts, func(_ string, l *lift) bool { return began.After(l.forgetAt) })
	inTest := setOf(slices.Concat(slices.Collect(maps.Values(reserved))...))
	for i := range s.Nodes {
		node := &s.Nodes[i]
		l := ts.lifts[node.Name]
		lost := l == nil && inTest[node.Name]
		if l != nil {
			lost = !l.controller.Equal(s.ControllerStart) && (l.endedAt.IsZero() || time.Since(l.endedAt) < strayAfter)
		}
		if lost && !node.TakenOut() {
			node.LostTo = lostToTest
		}
		if l != nil {
			l.conceal(node, began)
		}
	}
	s.Warnings = append(s.Warnings, ts.warnOfStrays(reserved)...)
}

func (ts *tests) warnOfStrays(reserved map[string][]string) (warnings []string) {
	strays := map[string]time.Time{}
	for _, name := range slices.Sorted(maps.Keys(reserved)) {
		if t := ts.byName[name]; t != nil && !t.exited() {
			continue
		}
		strays[name] = cmp.Or(ts.strays[name], time.Now())
		if time.Since(strays[name]) > strayAfter {
			warnings = append(warnings, fmt.Sprintf("the reservation %s is left over from a load test, and keeps jobs off %s; "+
				"drain those of them that are faulty, and then run: scontrol delete ReservationName=%[1]s", name, cluster.Compress(reserved[name])))
		}
	}
	ts.strays = strays
	return warnings
}
