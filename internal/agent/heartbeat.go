package agent

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"path/filepath"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/agent/wire"
	"github.com/nodemend/nodemend/internal/lib/wholefile"
	"github.com/nodemend/nodemend/internal/step"
)

// identityReading is the machine as the agent last saw it.
type identityReading struct {
	bus.Identity
	layout json.RawMessage
	// staleAt is zero after a reading that was not whole, or made while the drivers may still have been loading.
	staleAt time.Time
}

func (a *agent) heartbeat(ctx context.Context) {
	var reading identityReading
	var cached []byte
	repeat(ctx, a.Every.Heartbeat, a.connected, func() {
		if bootID, err := a.host.BootID(ctx, a.Node); err == nil && (bootID != reading.BootID || time.Now().After(reading.staleAt)) {
			reading = a.readIdentity(ctx, reading)
		}
		baselines, err := a.beat(ctx, wire.Heartbeat{Identity: reading.Identity, Layout: reading.layout})
		if err != nil || baselines.Version > wire.Version {
			return
		}
		reply := step.Memo(wire.Baselines{Version: baselines.Version, Checks: baselines.Checks})
		if bytes.Equal(reply, cached) {
			return
		}
		cached = reply
		a.baselines.Store(a.checks(baselines.Checks))
		wake(a.lookAtMounts)
		if err := wholefile.WritePrivate(filepath.Join(a.StateDir, baselinesFile), reply); err != nil {
			a.log.Error().Err(err).Msg("the baselines are kept in memory only")
		}
	})
}

// beat sends one heartbeat, and takes the controller's time from the reply.
func (a *agent) beat(ctx context.Context, heartbeat wire.Heartbeat) (baselines wire.Baselines, err error) {
	heartbeat.Version = wire.Version
	asked := time.Now()
	reply, err := exchange(ctx, a, wire.SubjectHeartbeat, heartbeat)
	if err != nil {
		return baselines, err
	}
	// A reply that has changed elsewhere may still tell the time, and must not hold up the findings.
	err = json.Unmarshal(reply, &baselines)
	answered := time.Now()
	a.journal.noteClock(cmp.Or(baselines.Now, answered.UTC()), asked, answered)
	return baselines, err
}

// readIdentity keeps what an earlier reading of this boot knew and this one lacks: a GPU that has gone
// is the very one that a report must name.
func (a *agent) readIdentity(ctx context.Context, last identityReading) identityReading {
	now := time.Now()
	result := a.host.Run(ctx, step.Request{Step: step.Identity, Node: a.Node, Now: now, Checks: &step.Checks{Skip: []string{step.Health}}})
	if result.Identity == nil {
		return last
	}
	reading := identityReading{Identity: *result.Identity}
	if layout := result.Layout; layout != nil {
		layout.Booting = a.booting(now)
		reading.layout = step.Memo(layout)
	}
	if reading.BootID == last.BootID {
		if result.Verdict != step.Pass {
			return last
		}
		if len(reading.GPUs) < len(last.GPUs) {
			reading.GPUs, reading.Rack = last.GPUs, last.Rack
		}
	}
	if result.Verdict == step.Pass && !a.booting(now) {
		reading.staleAt = now.Add(a.Every.Identity)
	}
	if count := len(reading.GPUs); count > a.journal.boot().GPUsSeen {
		a.journal.note(func(boot *bootNotes) { boot.GPUsSeen = count })
	}
	return reading
}
