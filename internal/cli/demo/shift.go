package demo

import (
	"context"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/prometheus/alertmanager/template"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/sim"
	"github.com/nodemend/nodemend/internal/step"
)

// shift is an on-call shift for the page to show: a fault of each kind, and then a trickle.
type shift struct {
	demo
	size int
}

// fault is a failing check, with the alert that tells of it.
type fault struct {
	labels template.KV
	check  string
	script sim.Script
}

var (
	portDown = fault{
		template.KV{"alertname": "IBPortDown", "device": "mlx5_ib2"},
		step.IBLinks, sim.Script{Verdict: step.Fail, Summary: "mlx5_ib2 is down", Until: step.Reboot},
	}
	offTheBus = fault{
		template.KV{"alertname": "GPUXidError", "xid": "79"},
		step.Xids, sim.Script{Verdict: step.Fail, Summary: "Xid 79 on GPU 2 since this boot"},
	}
	badMemory = fault{
		template.KV{"alertname": "GPUXidError", "xid": "95"},
		step.Xids, sim.Script{Verdict: step.Fail, Summary: "Xid 95 on GPU 5 since this boot"},
	}
	overheating = fault{
		template.KV{"alertname": "GPUThermalFailure"},
		step.Thermal, sim.Script{Verdict: step.Fail, Summary: "GPU 3 slows down for heat", Until: step.Reboot},
	}
	falseAlarm = fault{labels: template.KV{"alertname": "NodeUnhealthy"}}
)

func (s shift) play(ctx context.Context) error {
	// The same cluster always has the same shift.
	dice := rand.New(rand.NewPCG(7, uint64(s.size)))
	untouched, each := dice.Perm(s.size), 1+s.size/1500
	take := func(count int) (names []string) {
		for ; count > 0 && len(untouched) > 0; count-- {
			names = append(names, nodeName(untouched[0]))
			untouched = untouched[1:]
		}
		return names
	}
	mended, reported, toMove, busy, taken := take(each), take(each), take(each), take(each), take(1)
	s.happen("drained", taken, "fan swap, ticket 4711")
	s.happen("set-down", take(each), "Kill task failed")
	s.happen("powered-down", take(s.size/36), "")
	for _, name := range busy {
		s.world.StartJob(name, 3*time.Hour)
	}
	for _, scene := range []struct {
		fault fault
		nodes []string
		until bus.State
	}{
		{badMemory, toMove, bus.Replacing}, {offTheBus, reported, bus.Replacing}, {portDown, mended, bus.Closed},
		{overheating, busy, bus.Waiting}, {overheating, taken, bus.Attention},
	} {
		if err := s.strike(ctx, scene.fault, scene.nodes); err != nil {
			return err
		}
		if err := s.awaitChange(ctx, scene.nodes[0], scene.until); err != nil {
			return err
		}
	}
	s.happen("report-resolved", toMove, "")
	if err := s.strike(ctx, falseAlarm, take(3*each)); err != nil {
		return err
	}
	// Slow enough for the default limit on drains to keep up.
	pause := max(15*time.Second, 4*time.Minute*nodes/time.Duration(s.size))
	mendable := []fault{portDown, overheating, falseAlarm}
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
		if err := s.strike(ctx, mendable[dice.IntN(len(mendable))], take(1)); err != nil {
			return err
		}
	}
}

func (s shift) happen(what string, names []string, reason string) {
	happening, _ := sim.FindHappening(what)
	s.world.Happen(happening, names, reason)
}

func (s shift) strike(ctx context.Context, f fault, names []string) error {
	if len(names) == 0 {
		return nil
	}
	for _, name := range names {
		s.world.Script(name, f.check, f.script)
	}
	return s.alert(ctx, strings.Join(names, ","), f.labels)
}

// awaitChange gives up quietly, since a limit or the person who watches may take the incident elsewhere.
func (s shift) awaitChange(ctx context.Context, node string, until bus.State) error {
	const patience = 8 * time.Second
	began := time.Now()
	return await(ctx, func() (bool, error) {
		account, err := s.client.Explain(ctx, node)
		return (err == nil && (account.State == until || account.Limit != "")) || time.Since(began) > patience, nil
	})
}
