package core

import (
	"testing"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/cluster"
)

func TestTwoCliquesOfOneRackAreNotOneNVLinkDomain(t *testing.T) {
	c := &Core{machines: map[string]*Machine{}, settings: Settings{RackSources: []string{cluster.RackFromIdentity}}}
	for node, clique := range map[string]string{"a": "1", "b": "1", "c": "2", "unread": ""} {
		c.machines[node] = &Machine{Identity: bus.Identity{Rack: "r1", Clique: clique}}
	}
	inc := &incident{view: bus.Incident{Scope: bus.ScopeNode, Node: "a"}}
	for peer, want := range map[string]bool{"b": true, "c": false, "unread": true} {
		if got := c.inOneRack(inc, []string{peer}); got != want {
			t.Errorf("with %s: got %t", peer, got)
		}
	}
}
