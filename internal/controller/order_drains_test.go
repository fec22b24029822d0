package controller

import (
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
