package agent

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/lib/httpurl"
	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/lib/yamlfile"
	"github.com/nodemend/nodemend/responders/azure/imds"
)

// Notices lists the maintenance that is announced for this node just now.
type Notices func(context.Context) ([]bus.Event, error)

// noticeSources has a line for each cloud that tells a VM of its maintenance. An empty address means the cloud's own.
var noticeSources = map[string]func(address string) func(context.Context) ([]bus.Event, error){
	"azure": imds.Notices,
}

type maintenanceText struct {
	From word `yaml:"from"`
	URL  word `yaml:"url"`
}

// notices is nil unless the configuration names a cloud.
func (t maintenanceText) notices(file string, findings *yamlfile.Findings) Notices {
	if !t.From.Set() && !t.URL.Set() {
		return nil
	}
	if _, ok := httpurl.Parse(t.URL.Value); t.URL.Set() && !ok {
		findings.Add(file, t.URL.Line, "maintenance.url is %.80q; give one that starts with http://, or leave it out", t.URL.Value)
	}
	source := noticeSources[yamlfile.Keyword(t.From).Value]
	if source == nil {
		findings.Add(file, max(t.From.Line, t.URL.Line), "maintenance.from is %.40q; it can be %s", t.From.Value, strings.Join(slices.Sorted(maps.Keys(noticeSources)), " or "))
		return nil
	}
	return source(t.URL.Value)
}

// watchMaintenance raises each notice, and resolves it when it goes. A reading that fails changes nothing.
func (a *agent) watchMaintenance(ctx context.Context) {
	if a.Notices == nil {
		return
	}
	watched := false
	repeat(ctx, a.Every.Maintenance, nil, func() {
		notices, err := a.Notices(ctx)
		if err != nil {
			watched = false
			if ctx.Err() == nil {
				a.sampledLog.Warn().Err(err).Msg("the notices of maintenance cannot be read")
			}
			return
		}
		for i := range notices {
			notices[i].Summary = text.Line(notices[i].Summary, maxSummary)
		}
		if !watched {
			a.journal.settle(bus.EventMaintenance, slices.Concat(notices, asStarted(a.journal.openAlerts(bus.EventMaintenance), notices)))
		}
		a.journal.settle(bus.EventMaintenance, notices)
		watched = true
	})
}

// asStarted gives the open notices that went away while the agent was not watching, as during a reboot. It cannot
// tell a maintenance that took place from one that was called off. So it marks each as started, and the node gets its checks.
func asStarted(open, listed []bus.Event) (gone []bus.Event) {
	started := func(e bus.Event) bus.Event {
		e.Labels = maps.Clone(e.Labels)
		e.Labels[bus.LabelStart] = bus.StartsNow
		return e
	}
	for _, e := range open {
		if !slices.ContainsFunc(listed, func(other bus.Event) bool { return alertKey(started(other)) == alertKey(started(e)) }) {
			gone = append(gone, started(e))
		}
	}
	return gone
}
