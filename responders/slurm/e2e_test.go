//go:build e2e

package slurm

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/test/lab"
)

const (
	ourReason = "XID79_20250115 [nodemend]"
	patience  = 40 * time.Second
)

type backend interface {
	cluster.Scheduler
	cluster.QueueReader
}

type realSlurm struct {
	*lab.Lab
	t *testing.T
	r backend
}

func startSlurm(t *testing.T, o lab.Options) realSlurm {
	t.Parallel()
	l := lab.Start(t, o)
	if lab.REST() {
		return realSlurm{l, t, restOf(t, l, "")}
	}
	// These would hide every node and job, were they honoured.
	preferences := []string{"SINFO_PARTITION=none", "SQUEUE_USERS=nobody"}
	return realSlurm{l, t, New(Settings{Env: append(l.Env(), preferences...)})}
}

func restOf(t *testing.T, l *lab.Lab, version string) *REST {
	token := l.Token("root", time.Hour)
	return mustREST(t, RESTSettings{URL: l.RESTURL, Version: version, Token: func() (string, error) { return token, nil }})
}

// limitedREST reports an API before v0.0.45, which neither requeues nor shows the configuration.
func (s realSlurm) limitedREST() bool { return lab.REST() && s.Release() < "26.05" }

// wantAdvice is for a call that the rest backend lacks.
func (s realSlurm) wantAdvice(err error, advice string) {
	s.t.Helper()
	if err == nil || errors.Is(err, cluster.ErrAway) || !strings.Contains(err.Error(), advice) {
		s.t.Fatalf("got %v, want the advice %q", err, advice)
	}
}

func (s realSlurm) must(command string, err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatalf("%s: %v", command, err)
	}
}

func (s realSlurm) look(name string) cluster.Node {
	s.t.Helper()
	nodes, err := s.r.Look(s.t.Context(), []string{name})
	s.must("look", err)
	return nodes[name]
}

func (s realSlurm) inspect(name string) cluster.Node {
	s.t.Helper()
	nodes, err := s.r.Inspect(s.t.Context(), []string{name})
	s.must("inspect", err)
	return nodes[name]
}

func (s realSlurm) polled(name string) cluster.Node {
	s.t.Helper()
	snapshot, err := s.r.Poll(s.t.Context())
	s.must("poll", err)
	i := slices.IndexFunc(snapshot.Nodes, func(n cluster.Node) bool { return n.Name == name })
	if i < 0 {
		s.t.Fatalf("the poll lacks %s", name)
	}
	return snapshot.Nodes[i]
}

// expect checks that the three ways to read a node agree.
func (s realSlurm) expect(name, flags, reason string) {
	s.t.Helper()
	for way, node := range map[string]cluster.Node{"look": s.look(name), "inspect": s.inspect(name), "poll": s.polled(name)} {
		if node.Name != name || flagsOf(node) != flags || node.Reason != reason {
			s.t.Errorf("%s: got %+v; want %s with %q and reason %.80q", way, node, name, flags, reason)
		}
	}
}

func TestDrainsAndReasonsOnRealSlurm(t *testing.T) {
	s := startSlurm(t, lab.Options{Live: 1, Total: 20, Conf: []string{
		"PartitionName=second Nodes=ccw-gpu-[2,8]",
		"NodeName=in-none,in-hidden NodeAddr=127.0.0.1 Port=1 State=FUTURE",
		"PartitionName=hidden Nodes=in-hidden Hidden=YES",
	}})
	ctx, list := t.Context(), []string{lab.Node(1), lab.Node(2), lab.Node(20)}
	s.must(s.r.Drain(ctx, list, ourReason))
	nodes, err := s.r.Look(ctx, append(list, "nosuch"))
	if err != nil || len(nodes) != len(list) {
		t.Fatalf("got %+v, %v", nodes, err)
	}
	for _, name := range list {
		if !nodes[name].Held() || nodes[name].ReasonBy != "root" || s.Reason(name) != ourReason {
			t.Errorf("got %+v", nodes[name])
		}
		s.expect(name, "drain", ourReason)
	}
	if node := s.look("nosuch"); node.Name != "" {
		t.Errorf("got %+v", node)
	}
	s.expect("in-none", "off", "")
	s.expect("in-hidden", "off", "")
	for name, want := range map[string][]string{lab.Node(1): {"gpu"}, lab.Node(8): {"gpu", "second"}, "in-hidden": {"hidden"}, "in-none": nil} {
		if got := slices.Sorted(slices.Values(s.inspect(name).Partitions)); !slices.Equal(got, want) {
			t.Errorf("%s is in the partitions %q, want %q", name, got, want)
		}
	}

	leftBehind := s.Reason(lab.Node(9)) // by the lab's own resume, on 24.11
	for _, reason := range []string{
		"fan | State=IDLE [bob@2025-01-15T10:00:00] see ticket", "none", strings.Repeat("long ", 1000) + cluster.Tag,
		"one\nccw-gpu-9|down|root|two\nNodeName=ccw-gpu-9 State=DOWN",
	} {
		s.Run("scontrol", "update", "NodeName="+lab.Node(8), "State=DRAIN", "Reason="+reason, "Comment=rack 7\nReason=x")
		s.expect(lab.Node(8), "drain", strings.ReplaceAll(reason, "\n", " "))
		s.expect(lab.Node(9), "", leftBehind)
	}

	s.must(s.r.Resume(ctx, list))
	if _, err := s.r.Resume(ctx, list); err == nil || errors.Is(err, cluster.ErrAway) || !strings.Contains(err.Error(), "Invalid node state") {
		t.Errorf("a second resume gave %v", err)
	}
	if node := s.look(lab.Node(2)); node.Held() || node.TakenOut() {
		t.Errorf("after the resume: %+v", node)
	}
}

func TestRebootUnderOurReservationOnRealSlurm(t *testing.T) {
	s := startSlurm(t, lab.Options{Live: 2, Boot: time.Second})
	ctx, ours, theirs := t.Context(), lab.Node(1), lab.Node(2)
	s.must(s.r.Drain(ctx, []string{ours}, ourReason))
	cannotReserve := lab.REST() && s.Release() < "25.05"
	if cannotReserve {
		if _, err := s.r.Reserve(ctx, ours); !errors.Is(err, errors.ErrUnsupported) {
			t.Fatalf("the API of 24.11 has no reservations, but Reserve gave %v", err)
		}
		s.Run(append([]string{"scontrol"}, reserveArguments(ours)...)...)
	}
	s.must(s.r.Reserve(ctx, ours))
	s.must(s.r.Reserve(ctx, ours))
	s.Run("scontrol", "create", "reservation", "ReservationName=power work", "StartTime=now", "Duration=10", "Users=root", "Flags=MAINT", "Nodes="+theirs)
	if !s.inspect(theirs).Maintenance || !s.polled(theirs).Maintenance {
		t.Error("a new reservation is not seen at once")
	}
	lab.Eventually(t, patience, "both nodes are flagged", func() bool {
		return strings.Contains(s.State(ours), "MAINT") && strings.Contains(s.State(theirs), "MAINT")
	})
	s.expect(ours, "drain", ourReason)
	s.expect(theirs, "maintenance", "")

	if lab.REST() {
		s.wantAdvice(errorOf(s.r.Reboot(ctx, ours, ourReason)), "reboot.method")
		if cannotReserve {
			s.wantAdvice(errorOf(s.r.Unreserve(ctx, ours)), "scontrol delete ReservationName=nodemend-"+ours)
		} else {
			s.must(s.r.Unreserve(ctx, ours))
			s.wantNoReservation()
		}
		s.expect(ours, "drain", ourReason)
		return
	}

	before := s.inspect(ours).BootTime
	s.BlockBoot(ours)
	s.must(s.r.Reboot(ctx, ours, ourReason))
	lab.Eventually(t, patience, "the reboot begins", func() bool { return s.Reboots(ours) == 1 })
	if node := s.look(ours); !node.Rebooting || !node.Held() {
		t.Errorf("during the reboot: %+v", node)
	}
	s.FinishBoot(ours)
	lab.Eventually(t, patience, "the node is back", func() bool { return !s.look(ours).Rebooting })
	s.must(s.r.Unreserve(ctx, ours))
	s.must(s.r.Unreserve(ctx, ours))
	if node := s.inspect(ours); !node.Held() || !node.BootTime.After(before) || s.Reboots(ours) != 1 {
		t.Errorf("after %d reboots: %+v", s.Reboots(ours), node)
	}
	s.wantNoReservation()
}

func (s realSlurm) wantNoReservation() {
	s.t.Helper()
	if left := s.Run("scontrol", "-o", "show", "reservation"); strings.Contains(left, cluster.ReservationPrefix) {
		s.t.Errorf("left behind: %s", left)
	}
}

func TestJobsOnRealSlurm(t *testing.T) {
	s := startSlurm(t, lab.Options{Live: 2})
	ctx, first, second := t.Context(), lab.Node(1), lab.Node(2)
	wide := s.StartJob(first+","+second, "sleep 300", "-N2", "--time=10")
	suspended := s.StartJob(second, "sleep 300")
	s.Run("scontrol", "suspend", suspended)
	s.must(s.r.Drain(ctx, []string{first}, ourReason))
	s.expect(first, "drain busy", ourReason)

	jobs, err := s.r.Jobs(ctx, []string{second, "nosuch"})
	if err != nil || len(jobs) != 2 {
		t.Fatalf("got %+v, %v", jobs, err)
	}
	slices.SortFunc(jobs, func(a, b cluster.Job) int { return strings.Compare(a.ID, b.ID) })
	if j := jobs[0]; j.ID != wide || j.User != "root" || !slices.Equal(j.Nodes, []string{first, second}) || time.Until(j.End) < 8*time.Minute {
		t.Errorf("got %+v", j)
	}
	if j := jobs[1]; j.ID != suspended || j.State != "SUSPENDED" || !j.End.IsZero() {
		t.Errorf("got %+v", j)
	}

	if _, err := s.r.Requeue(ctx, wide); s.limitedREST() {
		s.wantAdvice(err, "scontrol requeue Incomplete "+wide)
		s.Run("scontrol", "requeue", wide)
	} else {
		s.must("requeue", err)
	}
	lab.Eventually(t, patience, "the job has left the node and waits", func() bool {
		jobs, err := s.r.Jobs(ctx, []string{first})
		return err == nil && len(jobs) == 0 && s.JobState(wide) == "PENDING"
	})
}

func TestAStoppedControllerIsUnreachableOnRealSlurm(t *testing.T) {
	s := startSlurm(t, lab.Options{Live: 1, Conf: []string{"MessageTimeout=2"}})
	ctx, names := t.Context(), []string{lab.Node(1)}
	before, err := s.r.Poll(ctx)
	s.must("poll", err)
	s.StopDaemon(lab.Controller)
	failures := map[string]error{
		"poll": errorOf(s.r.Poll(ctx)), "look": errorOf(s.r.Look(ctx, names)), "inspect": errorOf(s.r.Inspect(ctx, names)),
		"jobs": errorOf(s.r.Jobs(ctx, names)), "drain": errorOf(s.r.Drain(ctx, names, ourReason)),
		"reserve": errorOf(s.r.Reserve(ctx, names[0])), "unreserve": errorOf(s.r.Unreserve(ctx, names[0])),
	}
	resumeTimeout := time.Duration(0)
	if !lab.REST() {
		failures["reboot"] = errorOf(s.r.Reboot(ctx, names[0], ourReason))
	}
	if !s.limitedREST() {
		failures["requeue"] = errorOf(s.r.Requeue(ctx, "1"))
		resumeTimeout = time.Minute
	}
	for call, err := range failures {
		if !errors.Is(err, cluster.ErrAway) {
			t.Errorf("%s: got %v", call, err)
		}
	}
	s.StartDaemon(lab.Controller)
	if after, err := s.r.Poll(ctx); err != nil || !after.ControllerStart.After(before.ControllerStart) || after.ResumeTimeout != resumeTimeout {
		t.Errorf("got %+v, %v", after, err)
	}
}

func TestTheQueueOnRealSlurm(t *testing.T) {
	s := startSlurm(t, lab.Options{Live: 1, Conf: []string{"PartitionName=hidden Nodes=ccw-gpu-1 Hidden=YES"}})
	ctx := t.Context()
	done := s.Submit(lab.Node(1), "true")
	lab.Eventually(t, patience, "a job has completed", func() bool { return s.JobState(done) == "COMPLETED" })
	s.StartJob(lab.Node(1), "sleep 300", "--exclusive")
	s.Submit(lab.Node(1), "true", "--array=1-100%4", "--partition=hidden")
	// Slurm cuts so long a list short, unless it is told not to.
	s.Submit(lab.Node(1), "true", "--array=1-3,7,100,103,109,111,120,131,140,152,163,170,185,191,200,214,220,233", "--hold")
	queue, err := s.r.Queue(ctx)
	s.must("queue", err)
	count := map[string]int{}
	for _, j := range queue {
		count[fmt.Sprintf("%s in %s, running %t, held %t", j.User, j.Partitions, j.Running, j.Held)] += j.Count
	}
	if !maps.Equal(count, map[string]int{
		"root in [gpu], running true, held false": 1, "root in [hidden], running false, held false": 100, "root in [gpu], running false, held true": 20,
	}) {
		t.Errorf("got %v", count)
	}
	if completed, err := s.r.Completed(ctx); completed != 1 || err != nil {
		t.Errorf("got %d completed jobs, %v", completed, err)
	}
}
