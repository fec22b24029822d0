package simulation

import (
	"bytes"
	"slices"
	"strings"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/controller/view"
	"github.com/nodemend/nodemend/internal/core"
	"github.com/nodemend/nodemend/internal/core/campaign"
)

// takenBack starts the entry of a node whose turn in a campaign is put off.
const takenBack = "its work has not begun, and is taken back"

// committed follows each commit. It reads only what people are told: which orders were accepted, and how incidents ended.
func (o *oracle) committed(records []*stored) {
	var closed []*bus.Incident
	for _, s := range records {
		o.r.check(sound, "", !bytes.Contains(s.Data, []byte("nodemend hit a bug")) && !bytes.Contains(s.Data, []byte("which is a bug")), "%s", s.Data)
		if !s.isIncident() || !slices.ContainsFunc([]string{`"kind":"operator"`, `"state":"closed"`, takenBack, windowIsDue, windowIsOver, windowStays}, s.mentions) {
			continue
		}
		change := s.change()
		for _, entry := range change.Entries {
			given, known := o.r.orders[entry.By]
			inCampaign := given.Campaign != nil && strings.Contains(entry.Text, campaign.Prefix)
			switch {
			case strings.HasPrefix(entry.Text, takenBack):
				o.withdrawn(&change.Incident)
			case strings.HasPrefix(entry.Text, windowIsDue):
				o.windowBegins(&change.Incident)
			case strings.HasPrefix(entry.Text, windowIsOver):
				o.nodes[change.Node].windowEnds()
			case strings.HasPrefix(entry.Text, windowStays):
				o.nodes[change.Node].windowWaits()
			case given.Window != nil || given.Maintenance:
			case !known || entry.Kind != bus.KindOperator || core.Pausing(given.Verb):
			case entry.Verdict == bus.OrderDropped:
				o.dropped(verbOf(given), &change.Incident)
			case inCampaign, !slices.Contains(o.acceptances, entry.By+change.Target()):
				o.acceptances = append(o.acceptances, entry.By+change.Target())
				o.accepted(given, inCampaign, &change.Incident)
			}
		}
		if change.State == bus.Closed {
			closed = append(closed, &change.Incident)
		}
	}
	for _, incident := range closed {
		o.closed(incident)
	}
}

func (o *oracle) closed(incident *bus.Incident) {
	if incident.Scope == bus.ScopeRack {
		o.rackClosedAt, o.rackAlerted = o.r.now, false
	}
	for _, n := range o.nodesOf(incident) {
		next := o.r.disk.openOn(n.name)
		if incident.Node != "" {
			o.judgeLeftOff(n, incident)
			o.judgeClose(n, incident, next)
		} else if h := n.hold; h != nil && incident.Outcome == "cancelled" && n.ordered(core.OrderCancel) {
			h.rackCancelled = true
		}
		o.endOrders(n, incident, next)
	}
}

// judgeClose is for an incident that ends while the world still has its hold.
func (o *oracle) judgeClose(n *ledger, incident, next *bus.Incident) {
	n.drainAsked, n.rackAskedAt = false, time.Time{}
	for _, e := range n.episodes {
		e.shown = e.shown || hasFault(incident, e.issue)
		if cameLate := e.closedAt.Equal(o.r.now) && hasFault(incident, e.issue); o.r.allows(alertWhileAway, n.name, cameLate && incident.Outcome == "gone") {
			e.spent, e.adrift, e.outcome = false, true, incident.Outcome
		}
		if !e.readAt.IsZero() && e.closedAt.IsZero() && (next == nil || !hasFault(next, e.issue)) {
			e.closedAt, e.closedObserving = o.r.now, incident.Observed
			if hasFault(incident, e.issue) {
				e.outcome = incident.Outcome
				e.optional = e.optional || (e.adrift && (e.outcome == "mended" || e.outcome == "transient" || e.outcome == "taken_over")) // it was not dropped after all
			}
		}
	}
	h := n.hold
	if h == nil && n.taken != nil && !n.taken.returned && o.r.kube != nil {
		n.taken.cancelled = true // its host's record may bring it back, with no incident
	}
	if h == nil || h.cancelled {
		return
	}
	putBackByHolder := o.r.kube != nil && h.writtenAt.After(h.since) // with no incident that knows of it, so status lists it
	ends := (incident.Outcome == "cancelled" && (n.ordered(core.OrderCancel) || h.rackCancelled)) ||
		o.r.allows(lookToWrite, n.name, h.overPerson && incident.Outcome == "taken_over") ||
		o.r.allows(unseenCycle, n.name, h.cycled) ||
		o.r.allows(drainUnstored, n.name, h.firstKnownAt.IsZero() && (!n.showsOwn(o.r.world.Truth(n.name)) || putBackByHolder))
	o.r.check(faultOutlivesReason, n.name, ends, "its incident closes as %s, and no person has taken the node: %s", incident.Outcome, incident.Reason)
	h.cancelled = true
}

func (o *oracle) judgeOutage(t *term, about rule, link string) {
	if t.controller != nil {
		shown := slices.ContainsFunc(t.controller.Status().Links, func(l view.Link) bool { return l.Name == link && !l.Up })
		o.r.meet(about, true)
		o.r.check(about, "", shown, "status does not show that %s is away", link)
	}
}

// judgeRest follows once every incident has come to rest. It compares the world with what people are shown.
func (o *oracle) judgeRest() {
	o.r.check(nothingLost, "", int(o.r.disk.checkpoint.Cursor) == len(o.r.disk.events), "some events were never read")
	o.judgeCampaignsAtRest()
	for _, name := range o.r.nodes {
		n, incident := o.nodes[name], o.r.disk.openOn(name)
		if h := n.hold; h != nil && !h.cancelled && n.heldIn(o.r.world.Truth(name)) {
			o.r.meet(nothingForgotten, true)
			o.r.check(nothingForgotten, name, incident != nil, "it is drained, and has no open incident")
		}
		for _, e := range n.episodes {
			if e.found || e.optional || e.endedBeforeRead() || e.readAt.IsZero() || n.superseded(e) {
				continue
			}
			shown := e.shown || (incident != nil && hasFault(incident, e.issue))
			shown = shown || o.r.allows(alertWhileAway, name, e.adrift) || o.r.allows(clockAhead, name, o.looksOld(n, e))
			o.r.check(nothingLost, name, shown, "no incident has the %s of %s", e.alert, e.start.Format(time.TimeOnly))
		}
	}
}

// stranded names a node that is out of service, or that nodemend has left something on.
func (o *oracle) stranded() string {
	for _, name := range o.r.nodes {
		if t := o.r.world.Truth(name); t.Drain || t.Down || t.Reserved || o.leftExempt(o.nodes[name], t) {
			return name
		}
	}
	return o.r.kube.stranded()
}
