package agent

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/probe"
)

func (a *agent) judgePorts(files map[string]string, flaps *probe.DropLog, now time.Time) {
	a.judgeLinks(probe.Links(files, &a.baselines.Load().SKUs[0], a.journal.boot().IPoIBSeenUp), flaps, now)
}

func (a *agent) judgeLinks(ports map[string]probe.Link, flaps *probe.DropLog, now time.Time) {
	// Links come and go while they train.
	if a.booting(now) {
		return
	}
	rule := a.baselines.Load().Flapping
	var flapping []bus.Event
	for _, name := range slices.Sorted(maps.Keys(ports)) {
		p := ports[name]
		if p.Aside {
			continue
		}
		if p.Up && !p.Unreadable {
			a.noteUp(name, p.IPoIBUp)
		}
		// The counts start afresh with the agent, so an alert that it finds open gets a whole window.
		alert := portAlert(alertPortFlapping, name, "%s went down %d times within %s", name, rule.Drops, text.Duration(rule.Window))
		raised, open := a.journal.openAlert(alert)
		stillOpen := open && raised.At.After(a.booted) && now.Sub(raised.At) < rule.Window
		if drops := flaps.Count(name, p, rule, now); stillOpen || (rule.Drops > 0 && drops >= rule.Drops) {
			flapping = append(flapping, alert)
		}
	}
	a.journal.settle(alertPortFlapping, flapping)
	a.journal.settle(alertPortDown, a.downPorts(ports))
}

func (a *agent) noteUp(port string, interfaces []string) {
	seen := a.journal.boot()
	if !slices.Contains(seen.PortsSeenUp, port) {
		a.journal.note(func(boot *bootNotes) { boot.PortsSeenUp = append(slices.Clip(boot.PortsSeenUp), port) })
	}
	for _, name := range interfaces {
		if !slices.Contains(seen.IPoIBSeenUp, name) {
			a.journal.note(func(boot *bootNotes) { boot.IPoIBSeenUp = append(slices.Clip(boot.IPoIBSeenUp), name) })
		}
	}
}

// downPorts gives an alert for each port in use that is down or missing. A spare port looks just like a dead one,
// so a port counts as in use only if it has been up in this boot, or the baseline needs it.
func (a *agent) downPorts(ports map[string]probe.Link) []bus.Event {
	sku := a.baselines.Load().SKUs[0]
	var want, present int
	if sku.IBPorts != nil && sku.Ports == nil {
		want = *sku.IBPorts
	}
	for _, p := range ports {
		if !p.Extra {
			present++
		}
	}
	inUse := slices.AppendSeq(slices.Clone(a.journal.boot().PortsSeenUp), maps.Keys(sku.Ports))
	slices.Sort(inUse)
	var alerts []bus.Event
	accounted := 0
	for _, name := range slices.Sorted(maps.Keys(ports)) {
		p := ports[name]
		alert := portAlert(alertPortDown, name, "%s is down (%s)", name, p.States)
		_, open := a.journal.openAlert(alert)
		switch {
		case p.Aside:
		case !p.Unreadable && p.Up && !p.IPoIBDown, p.Unreadable && !open:
		case open || slices.Contains(inUse, name) || (!p.Extra && present <= want):
			alerts = append(alerts, alert)
		default:
			continue
		}
		if !p.Extra {
			accounted++
		}
	}
	for _, name := range slices.Compact(inUse) {
		if _, present := ports[name]; !present {
			accounted++
			alerts = append(alerts, portAlert(alertPortDown, name, "%s has disappeared", name))
		}
	}
	if accounted < want {
		summary := fmt.Sprintf("the node lacks %d of its %s", want-accounted, text.Count(want, "port"))
		alerts = append(alerts, bus.Event{Name: alertPortDown, Summary: summary})
	}
	return alerts
}

func portAlert(name, device, format string, args ...any) bus.Event {
	return bus.Event{Name: name, Labels: map[string]string{"device": device}, Summary: fmt.Sprintf(format, args...)}
}
