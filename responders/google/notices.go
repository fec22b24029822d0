package google

import (
	"context"
	"maps"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/step/provider"
)

const (
	// endShownFor is how long the end of a maintenance stays in the answers, in case one is not stored.
	endShownFor = 10 * time.Minute
	// maxFirstSights bounds the events of one answer that only say that a node has no maintenance.
	maxFirstSights = 500
)

// notice is what Google shows of one node. Start is "" if it has no maintenance.
type notice struct {
	start, summary string
	// down keeps an earlier notice from ending, since the node could not be checked yet.
	down bool
}

// board turns what Google shows into events. Google shows no end: a notice just goes.
type board struct {
	mu     sync.Mutex
	posted map[string]bus.Event
}

// post takes all nodes. One that is first seen with no notice gets an end too, for a maintenance
// that went while nodemend was stopped.
func (b *board) post(notices map[string]notice, now time.Time) (events []bus.Event) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.posted == nil {
		b.posted = map[string]bus.Event{}
	}
	for node := range b.posted {
		if _, shown := notices[node]; !shown {
			notices[node] = notice{} // the node has gone, so its notice ends
		}
	}
	firstSights := 0
	for _, node := range slices.Sorted(maps.Keys(notices)) {
		n := notices[node]
		event, known := b.posted[node]
		ended := bus.Event{At: now, Name: bus.EventMaintenance, Status: bus.Resolved, Node: node, Labels: map[string]string{"cloud": "google"}}
		switch {
		case n.start != "" && n.start != event.Labels[bus.LabelStart]:
			event = ended
			event.Status, event.Summary = bus.Firing, text.Line(n.summary, 200)
			event.Labels[bus.LabelStart] = n.start
		case n.start != "" || (n.down && known):
		case n.down || (!known && firstSights == maxFirstSights):
			continue
		case !known:
			firstSights++
			events = append(events, ended)
		case event.Status == bus.Firing:
			event = ended
		}
		b.posted[node] = event
		if event.Status == bus.Firing || now.Sub(event.At) < endShownFor {
			events = append(events, event)
		}
	}
	return events
}

// notices covers the VMs that have GPUs.
func (c *compute) notices(ctx context.Context) ([]bus.Event, error) {
	notices := map[string]notice{}
	for _, zone := range c.zones {
		vms, err := c.instances(ctx, zone)
		if err != nil {
			return nil, err
		}
		for _, vm := range vms {
			if len(vm.GuestAccelerators) == 0 {
				continue
			}
			if notices[vm.Name], err = c.noticeOf(ctx, vm); err != nil {
				return nil, err
			}
		}
	}
	return c.board.post(notices, time.Now()), nil
}

func (c *compute) instances(ctx context.Context, zone string) ([]instance, error) {
	query := url.Values{"fields": {"nextPageToken,items(" + instanceFields + ")"}}
	return listAll[instance](ctx, c, request{path: "zones/" + zone + "/instances", query: query, right: mayList})
}

// noticeOf leaves out the maintenance that follows nodemend's own report. The case follows that, and would have to wait for it.
func (c *compute) noticeOf(ctx context.Context, vm instance) (notice, error) {
	m := vm.ResourceStatus.UpcomingMaintenance
	if m == nil {
		return notice{down: vm.Status != running}, nil
	}
	if vm.inMaintenance() {
		operations, err := c.operations(ctx, vm)
		if err != nil || slices.ContainsFunc(operations, func(op operation) bool {
			return op.is(reportAction) && strings.HasPrefix(op.ClientOperationID, ownPrefix) && op.failure() == "" && op.InsertTime.After(vm.LastStart)
		}) {
			return notice{}, err
		}
	}
	n := notice{start: text.Line(m.WindowStartTime, 40), summary: "Google's maintenance of the host" + text.Suffix(": ", strings.Join(m.MaintenanceReasons, ", "))}
	if m.MaintenanceStatus == "ONGOING" {
		n.start = bus.StartsNow
	}
	return n, nil
}

func (g *gke) notices(ctx context.Context) ([]bus.Event, error) {
	placed, err := g.cluster.WorkerHosts(ctx)
	if err != nil {
		return nil, err
	}
	labelled := map[string]provider.Host{}
	for _, label := range []string{scheduledLabel, activeLabel} {
		hosts, err := g.cluster.HostsWith(ctx, label)
		if err != nil {
			return nil, err
		}
		for _, host := range hosts {
			labelled[host.Name] = host
		}
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	maps.Copy(g.lastHost, placed)
	notices := map[string]notice{}
	for node, name := range g.lastHost {
		host, summary := labelled[name], "Google's maintenance of the host "+name
		switch {
		case host.Labels[rebootLabel] != "", hasOpenReport(host) && markOf(host).isCurrent(host): // nodemend's own doing
			notices[node] = notice{}
		case host.Labels[activeLabel] != "":
			notices[node] = notice{start: bus.StartsNow, summary: summary}
		default:
			notices[node] = notice{start: host.Labels[scheduledLabel], summary: summary, down: placed[node] == ""}
		}
	}
	return g.board.post(notices, time.Now()), nil
}
