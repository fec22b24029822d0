package view

import (
	"testing"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/rules"
)

func TestAClosedIncidentDoesNotHideALaterDrain(t *testing.T) {
	v := New(Options{Store: storedChanges{}, Leased: func() bool { return true }}, &rules.Policy{})
	v.put(bus.Incident{ID: "1", Scope: bus.ScopeNode, Node: "gpu-1", State: bus.Closed})
	v.put(bus.Incident{ID: "2", Scope: bus.ScopeNode, Node: "gpu-2", State: bus.Closed})
	v.SetDrains(cluster.Snapshot{Nodes: []cluster.Node{{Name: "gpu-1", Drain: true, Reason: "cabling", ReasonBy: "ada"}, {Name: "gpu-2"}}})
	for name, want := range map[string]bool{"gpu-1": true, "1": false, "gpu-2": false} {
		account, err := v.Explain(t.Context(), name)
		if err != nil {
			t.Fatal(err)
		}
		if got := account.Drain != nil && account.Drain.Owner == "ada"; got != want {
			t.Errorf("%s: the drain is %+v", name, account.Drain)
		}
	}
}
