package server

import (
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/agent/wire"
	"github.com/nodemend/nodemend/internal/core"
	"github.com/nodemend/nodemend/internal/step"
)

const (
	// agentCountsFor is four heartbeats at their default interval.
	agentCountsFor = 2 * time.Minute
	maxHeartbeat   = 32 << 10
	maxLayouts     = 256
)

// onHeartbeat is the one place where heartbeats arrive, one at a time. agent is the name in the agent's
// credential, which Slurm may not know. identity is the node's own word, and is empty if it could read none.
func (t *term) onHeartbeat(agent string, identity bus.Identity, layout *step.Layout) (node string) {
	t.agents.note(agent)
	node = agent
	if hosts := t.responders.Hosts; hosts != nil {
		node, identity = hosts.Sighted(agent, identity)
	}
	if identity.BootID != "" {
		t.controller.Sight(core.Sighting{Node: node, Identity: identity, Layout: layout})
	}
	return node
}

// agentChecks leaves the mounts out on Kubernetes, where they are in the pods and not on the agents' hosts.
func (t *term) agentChecks(node string) *step.Checks {
	own := *t.controller.Baselines().Checks(t.policy.checks(), node)
	if t.config.Kubernetes != nil {
		own.Storage = step.Storage{}
	}
	return &own
}

// layouts decodes each distinct layout once. What it gives is shared, and must not be changed.
type layouts map[string]*step.Layout

func (known layouts) decode(data json.RawMessage) *step.Layout {
	layout, seen := known[string(data)]
	if seen || len(data) == 0 {
		return layout
	}
	if json.Unmarshal(data, &layout) != nil {
		layout = nil
	}
	if len(known) >= maxLayouts {
		clear(known)
	}
	known[string(data)] = layout
	return layout
}

// listenToHeartbeats replies to each with the node's baselines, which the agent needs to judge by itself.
func listenToHeartbeats(conn *nats.Conn, checks func(node string) *step.Checks, heard func(agent string, identity bus.Identity, layout *step.Layout) (node string)) (stop func(), err error) {
	known := layouts{}
	subscription, err := conn.Subscribe(wire.SubjectHeartbeat+">", func(message *nats.Msg) {
		agent := strings.TrimPrefix(message.Subject, wire.SubjectHeartbeat)
		var beat wire.Heartbeat
		if !wire.ValidNode(agent) || len(message.Data) > maxHeartbeat || json.Unmarshal(message.Data, &beat) != nil || beat.Version > wire.Version {
			return
		}
		node := heard(agent, beat.Identity, known.decode(beat.Layout))
		reply, err := json.Marshal(wire.Baselines{Version: wire.Version, Checks: wire.ChecksFor(checks(node), node, beat.Identity.VMSize), Now: time.Now()})
		if err == nil && wire.IsInboxOf(message.Reply, agent) {
			_ = message.Respond(reply) // the next heartbeat asks again
		}
	})
	if err != nil {
		return nil, fmt.Errorf("listen to agents' heartbeats: %w", err)
	}
	return func() { _ = subscription.Unsubscribe() }, nil // it fails only with the connection
}

// roster holds the time of each node's latest heartbeat.
type roster struct {
	mu     sync.Mutex
	latest map[string]time.Time
}

func (r *roster) note(node string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.latest[node] = time.Now()
}

func (r *roster) gauge() prometheus.Collector {
	return prometheus.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "nodemend_agents", Help: "Agents that sent a heartbeat in the last two minutes.",
	}, func() float64 {
		r.mu.Lock()
		defer r.mu.Unlock()
		maps.DeleteFunc(r.latest, func(_ string, at time.Time) bool { return time.Since(at) > agentCountsFor })
		return float64(len(r.latest))
	})
}
