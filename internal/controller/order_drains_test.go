package controller

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/nodemend/nodemend/internal/core"
)

func TestAnOrderTakesOverADrainThatNoPollHasSeen(t *testing.T) {
	inRig(t, "", func(t *testing.T, r *rig) {
		pass(time.Minute)
		_, err := r.slurm.Scheduler.Drain(t.Context(), []string{"gpu-1"}, "new")
		must(t, err)
		_, err = r.Order(t.Context(), core.Order{Verb: core.OrderDrain, By: "ada", Nodes: []string{"gpu-1"}})
		must(t, err)
		pass(time.Minute)
		nodes, err := r.slurm.Look(t.Context(), []string{"gpu-1"})
		must(t, err)
		if !nodes["gpu-1"].Held() {
			t.Errorf("Slurm shows %s", nodes["gpu-1"])
		}
	})
}

func TestAnOrderIsTakenThoughSlurmHangs(t *testing.T) {
	inRig(t, "gpu-1", func(t *testing.T, r *rig) {
		began := time.Now()
		reply, err := r.Order(t.Context(), core.Order{Verb: core.OrderDrain, By: "ada", Nodes: []string{"gpu-1"}})
		must(t, err)
		if took := time.Since(began); len(reply.Done) != 1 || took > catchUpTimeout+time.Second {
			t.Errorf("after %s the reply is %q", took, slices.Concat(reply.Done, reply.Refused))
		}
	})
}

func TestOnlyAnOrderThatTakesUpAPlaybookWaitsForAnEditOfThePolicy(t *testing.T) {
	inRig(t, "", func(t *testing.T, r *rig) {
		r.PolicyPending = func(string) bool { return true }
		for _, c := range []struct {
			order core.Order
			want  error
		}{
			{acceptance(time.Hour), errPolicyPending},
			{core.Order{Verb: core.OrderRetry, Nodes: []string{"campaign-1"}}, errPolicyPending},
			{core.Order{Verb: core.OrderCancel, Nodes: []string{"campaign-1"}}, nil},
			{core.Order{Verb: core.OrderRetry, Nodes: []string{"gpu-1"}}, nil},
		} {
			if _, err := r.Order(t.Context(), c.order); !errors.Is(err, c.want) {
				t.Errorf("%s %s: got %v, want %v", c.order.Verb, c.order.Nodes, err, c.want)
			}
		}
	})
}
