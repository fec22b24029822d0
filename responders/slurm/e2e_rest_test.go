//go:build e2e

package slurm

import (
	"errors"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/test/lab"
)

func startSlurmrestd(t *testing.T, o lab.Options) realSlurm {
	if !lab.REST() {
		t.Skip("make e2e runs this with the rest backend")
	}
	return startSlurm(t, o)
}

func TestEachAPIVersionOnRealSlurm(t *testing.T) {
	s := startSlurmrestd(t, lab.Options{Live: 1, Total: 50})
	ctx, job := t.Context(), s.StartJob(lab.Node(1), "sleep 300", "--time=10")
	many, _ := cluster.Expand("ccw-gpu-[1-40]")
	served, unserved := []string{"v0.0.40", "v0.0.41", "v0.0.42"}, "v0.0.44"
	if s.Release() >= "26.05" {
		served, unserved = []string{"v0.0.43", "v0.0.44", "v0.0.45"}, "v0.0.40"
	}
	for _, version := range served {
		s.r = restOf(t, s.Lab, version)
		reason := version + " " + cluster.Tag
		request, err := s.r.Drain(ctx, many, reason)
		if err != nil || !strings.HasPrefix(request, "POST /slurm/"+version+"/nodes/ ") {
			t.Fatalf("%s: %v", request, err)
		}
		s.expect(lab.Node(1), "drain busy", reason)
		if nodes, err := s.r.Look(ctx, many); err != nil || len(nodes) != 40 || !nodes[lab.Node(40)].Held() {
			t.Errorf("%s: got %d nodes, %v", version, len(nodes), err)
		}
		if got := s.inspect(lab.Node(40)).Partitions; !slices.Equal(got, []string{"gpu"}) {
			t.Errorf("%s: got the partitions %q", version, got)
		}
		if jobs, err := s.r.Jobs(ctx, many); err != nil || len(jobs) != 1 || jobs[0].ID != job || jobs[0].End.IsZero() {
			t.Errorf("%s: got %+v, %v", version, jobs, err)
		}
		s.must(s.r.Annotate(ctx, job, version))
		s.must(s.r.Resume(ctx, many))
		lab.Eventually(t, patience, "the node is in service", func() bool { return s.look(lab.Node(1)).Available() })
	}
	if got := s.Run("squeue", "-h", "-j", job, "-O", "admin_comment:0"); got != strings.Join(served, "; ") {
		t.Errorf("the notes are %q", got)
	}
	wantUnreachable(t, errorOf(restOf(t, s.Lab, unserved).Poll(ctx)), "does not serve "+unserved+"; set slurm.rest.version to "+served[len(served)-1])
}

func TestResetCountersAreNoRestartOnRealSlurm(t *testing.T) {
	s := startSlurmrestd(t, lab.Options{Live: 1})
	versions := []string{"v0.0.40", "v0.0.41", "v0.0.42"}
	if s.Release() >= "26.05" {
		versions = []string{"v0.0.44", "v0.0.45"}
	}
	backends := map[string]*REST{}
	for _, version := range versions {
		backends[version] = restOf(t, s.Lab, version)
	}
	starts := func() map[string]time.Time {
		started := map[string]time.Time{}
		for version, r := range backends {
			snapshot, err := r.Poll(t.Context())
			s.must("poll with "+version, err)
			started[version] = snapshot.ControllerStart
		}
		return started
	}
	// Slurm counts in whole seconds.
	awaitLaterSecond := func() {
		now := time.Now().Unix()
		lab.Eventually(t, patience, "the clock has moved on", func() bool { return time.Now().Unix() > now+1 })
	}
	awaitLaterSecond()
	first := starts()
	s.Run("sdiag", "--reset") // as at midnight UTC
	afterReset := starts()
	awaitLaterSecond()
	s.StopDaemon(lab.Controller)
	s.StartDaemon(lab.Controller)
	for version, afterRestart := range starts() {
		if !afterReset[version].Equal(first[version]) || !afterRestart.After(first[version]) {
			t.Errorf("%s: the start was %s, %s after a reset, and %s after a restart", version, first[version], afterReset[version], afterRestart)
		}
	}
}

func TestTokensOnRealSlurm(t *testing.T) {
	s := startSlurmrestd(t, lab.Options{Live: 1})
	ctx, names := t.Context(), []string{lab.Node(1)}
	var token atomic.Value
	r := mustREST(t, RESTSettings{URL: s.RESTURL, Token: func() (string, error) { return token.Load().(string), nil }})

	token.Store(s.Token("root", time.Second))
	lab.Eventually(t, patience, "the token expires", func() bool { return errorOf(r.Poll(ctx)) != nil })
	wantUnreachable(t, errorOf(r.Look(ctx, names)), "refuses the token")
	wantUnreachable(t, errorOf(r.Drain(ctx, names, ourReason)), "refuses the token")

	token.Store(s.Token("nobody", time.Hour))
	s.wantAdvice(errorOf(r.Drain(ctx, names, ourReason)), "AdminLevel=Administrator")
	s.expect(names[0], "", "")

	token.Store(s.Token("root", time.Hour))
	s.must(r.Drain(ctx, names, ourReason))
	s.expect(names[0], "drain", ourReason)

	s.StopDaemon(lab.RESTDaemon)
	wantUnreachable(t, errorOf(r.Look(ctx, names)), "slurmrestd does not answer")
	s.StartDaemon(lab.RESTDaemon)
	s.expect(names[0], "drain", ourReason)
}

func TestNoPowerDownWithoutAReservationOnRealSlurm(t *testing.T) {
	s := startSlurmrestd(t, lab.Options{Live: 1, Conf: []string{
		"SuspendProgram=/bin/true", "ResumeProgram=/bin/true", "SuspendTime=3600", "SuspendTimeout=1", "SlurmctldParameters=power_save_interval=1",
	}})
	ctx, name := t.Context(), lab.Node(1)
	s.must(s.r.Drain(ctx, []string{name}, ourReason))
	_, err := s.r.PowerDown(ctx, name)
	if err == nil || errors.Is(err, errors.ErrUnsupported) {
		t.Fatalf("got %v", err)
	}
	s.expect(name, "drain", ourReason)

	_, advice, _ := strings.Cut(err.Error(), "run: ")
	s.Run(strings.Fields(advice)...)
	s.must(s.r.PowerDown(ctx, name))
	lab.Eventually(t, patience, "the node is powered down", func() bool { return s.look(name).PoweredDown })
	s.must(s.r.PowerUp(ctx, name))
	if node := s.look(name); !node.PoweringUp {
		t.Errorf("got %+v", node)
	}
}
