package executor

import (
	"context"
	"testing"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/step"
)

func TestAMovedVMGetsTimeToLearnItsHostsName(t *testing.T) {
	on := func(host string, uuids ...string) bus.Identity {
		id := bus.Identity{PhysicalHost: host}
		for _, uuid := range uuids {
			id.GPUs = append(id.GPUs, bus.GPU{UUID: uuid})
		}
		return id
	}
	for name, c := range map[string]struct {
		read         bus.Identity
		first, later step.Verdict
	}{
		"a new host":                {on("new", "c"), step.Pass, step.Pass},
		"the old host and its GPU":  {on("old", "b"), step.Fail, step.Fail},
		"the old name and new GPUs": {on("old", "c"), step.Again, step.Again},
		"the old name and no GPU":   {on("old"), step.Again, step.Fail},
	} {
		identity := func(context.Context, step.Request) step.Result { return step.Result{Identity: &c.read} }
		m := &mover{Executor: &Executor{Steps: map[string]step.Func{step.Identity: identity}}}
		m.Now, m.Checks = time.Unix(1000, 0), &step.Checks{BootSettle: time.Minute}
		m.node, m.Incident.Identity = cluster.Node{Name: "gpu-1", SlurmdStart: m.Now}, on("old", "a", "b")
		first := m.back(t.Context())
		m.Now = m.Now.Add(time.Minute)
		if later := m.back(t.Context()); first.Verdict != c.first || later.Verdict != c.later {
			t.Errorf("%s: got %s, then %s", name, first.Verdict, later.Verdict)
		}
	}
}
