package kube

import (
	"context"
	"slices"
	"testing"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/step"
)

func TestAPollHandsOnOnlyTheReservationsOfNoHoldAndNoticesALostOne(t *testing.T) {
	h, _ := watchedHolder(t)
	drainAndPass(t.Context(), h)
	h.mu.Lock()
	defer h.mu.Unlock()
	s := cluster.Snapshot{Reserved: []string{"gpu-1", "gpu-2"}}
	if lost := h.followReservations(&s); lost || !slices.Equal(s.Reserved, []string{"gpu-2"}) {
		t.Errorf("lost is %t, and the core gets %v", lost, s.Reserved)
	}
	if lost := h.followReservations(&cluster.Snapshot{}); !lost || h.reserved["gpu-1"] {
		t.Errorf("with no reservation in Slurm, lost is %t", lost)
	}
}

type rebootedHosts struct {
	step.Transport
	names []string
}

func (r *rebootedHosts) Reboot(_ context.Context, host string) (step.Progress, bus.Evidence, error) {
	r.names = append(r.names, host)
	return step.Done, bus.Evidence{}, nil
}

func TestTheTransportRebootsOnlyTheHostThatWasIdentified(t *testing.T) {
	for identified, want := range map[string][]string{"host-1": {"host-1"}, "host-0": nil} {
		h, _ := watchedHolder(t)
		h.noteIdentified("gpu-1", identified)
		hosts := &rebootedHosts{}
		if _, _, err := h.ToHosts(hosts).Reboot(t.Context(), "gpu-1"); !slices.Equal(hosts.names, want) {
			t.Errorf("after %s was identified, %v are rebooted: %v", identified, hosts.names, err)
		}
	}
}
