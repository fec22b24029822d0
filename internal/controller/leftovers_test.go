package controller

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/executor"
	"github.com/nodemend/nodemend/internal/sim"
	"github.com/nodemend/nodemend/internal/step"
)

// reluctantSlurm starts with a stray reservation on gpu-1, and is slow to remove one or refuses to.
type reluctantSlurm struct {
	cluster.Scheduler
	takes   time.Duration
	refusal error
}

func (s *reluctantSlurm) prepare(e *executor.Executor) {
	s.Scheduler, e.Slurm = e.Slurm, s
	_, _ = s.Reserve(context.Background(), "gpu-1") // the simulated Slurm is not away
}

// Drain takes time, as a real one does. In no time, the poll that follows a removal could be both before it and as late as it.
func (s *reluctantSlurm) Drain(ctx context.Context, names []string, reason string) (string, error) {
	time.Sleep(time.Millisecond)
	return s.Scheduler.Drain(ctx, names, reason)
}

func (s *reluctantSlurm) Unreserve(ctx context.Context, name string) (string, error) {
	time.Sleep(s.takes)
	if s.refusal != nil {
		return "", s.refusal
	}
	return s.Scheduler.Unreserve(ctx, name)
}

func TestRule30AReservationThatSlurmWillNotRemoveIsShown(t *testing.T) {
	slurm := &reluctantSlurm{refusal: errors.New("Access/permission denied")}
	inWorld(t, 4, slurm.prepare, func(t *testing.T, r *rig, _ *sim.Cluster) {
		pass(10 * time.Second)
		if shown := strings.Join(r.Status().Leftovers, "\n"); !strings.Contains(shown, "permission denied; to remove it: scontrol delete ReservationName=nodemend-gpu-1") {
			t.Errorf("status shows %q", shown)
		}
	})
}

func TestRule30ASlowRemovalNeverTakesANewIncidentsReservation(t *testing.T) {
	slurm := &reluctantSlurm{takes: 9 * time.Second}
	inWorld(t, 4, slurm.prepare, func(t *testing.T, r *rig, world *sim.Cluster) {
		world.Script("gpu-1", "xids", sim.Script{Verdict: step.Fail, Until: step.Reboot})
		r.alert(1, 1)
		pass(40 * time.Second)
		if node := world.Truth("gpu-1"); !node.Booting || !node.Reserved {
			t.Errorf("want a reserved node that boots, got %+v", node)
		}
	})
}
