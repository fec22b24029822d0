package core

import (
	"fmt"
	"maps"
	"slices"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/core/inhibit"
	"github.com/nodemend/nodemend/internal/core/inventory"
	"github.com/nodemend/nodemend/internal/lib/lists"
)

// In observe mode a route whose token is not set is open to anyone. Whatever comes by it can touch only
// what is observed, and is taken back at the first start with that token, which enforce mode needs.

// anonymousKey keeps such an alert from passing for a repeat of a real one, or ending one.
const anonymousKey = "anonymous "

// openRoutes notes which routes have been open, so that what came by them can be taken back.
type openRoutes struct {
	Webhook bool `json:"webhook,omitempty"`
	// Orders is what orders can change, as it was before anyone could give them.
	Orders *orderedState `json:"orders,omitempty"`
}

type orderedState struct {
	inhibit.Pauses
	Resets inventory.Resets `json:"resets,omitempty"`
	Losses []Loss           `json:"losses,omitempty"`
}

func (c *Core) isAnonymous(source string) bool {
	return c.settings.OpenWebhook && source == sourceAlertmanager
}

// followOpenRoutes runs at each start.
func (c *Core) followOpenRoutes() {
	n := &c.notes
	if n.Open.Webhook != c.settings.OpenWebhook {
		if n.Open.Webhook {
			c.forgetAnonymousAlerts()
		}
		n.Open.Webhook = c.settings.OpenWebhook
		c.saveNotes()
	}
	switch before := n.Open.Orders; {
	case before == nil && c.settings.OpenOrders:
		n.Open.Orders = &orderedState{Pauses: inhibit.Pauses{Cluster: n.Cluster, Partial: slices.Clone(n.Partial)}, Resets: maps.Clone(n.Resets), Losses: slices.Clone(n.Losses)}
		c.saveNotes()
	case before != nil && !c.settings.OpenOrders:
		n.Pauses, n.Resets, n.Losses = before.Pauses, before.Resets, before.Losses
		n.Open.Orders = nil
		c.warn("the operator's token is now set, so pauses, unpauses and resets of history that came without it are taken back")
		c.saveNotes()
	}
}

// forgetAnonymousAlerts drops all that came by the open webhook. That includes what Alertmanager really sent, but it
// sends an alert again for as long as that fires.
func (c *Core) forgetAnonymousAlerts() {
	c.warn("the webhook's token is now set, so alerts that came without it are dropped until they are sent with it")
	c.notes.Receivers = nil
	c.forgetAnonymousNotices()
	c.dropUnplaced(func(u unplaced) bool { return u.Source == sourceAlertmanager })
	c.unlist(func(_ *unhandledEntry, a unhandledAlert) bool {
		return a.Kept == nil || a.Kept.Source == sourceAlertmanager
	})
	c.nodes.ForgetRackLabels()
	for _, inc := range c.openInOrder() {
		if inc.observed && slices.ContainsFunc(inc.faults, mayBeAnonymous) {
			c.dropAnonymousFaults(inc)
		}
	}
}

// mayBeAnonymous reports whether the fault may have come by the webhook. That includes a group's fault, which is made
// of other faults, and one whose source is not known.
func mayBeAnonymous(f *fault) bool {
	return f.Source == sourceAlertmanager || f.Group.Quorum > 0 || (f.Source == "" && f.Rule != "" && f.Drain.RaisedBy == nil)
}

func (c *Core) dropAnonymousFaults(inc *incident) {
	c.disband(inc, false, anyFault)
	if slices.ContainsFunc(inc.faults, func(f *fault) bool { return !mayBeAnonymous(f) }) {
		c.logf(inc, bus.KindPlan, "the faults whose alerts came with no token are dropped")
		inc.faults, inc.run.Lead = slices.DeleteFunc(inc.faults, mayBeAnonymous), ""
		c.enter(inc, triage)
		return
	}
	for _, f := range inc.faults {
		f.ownAlerts()
	}
	c.end(inc, outcomeObserved, "its alerts came with no token, so they count only once they are sent with it")
}

// dropAnonymous takes events that were stored while the webhook was open, or by a standby on which it is.
func (c *Core) dropAnonymous(d Delivery) {
	if len(d.Events) > 0 {
		c.dropUnread(FateRejected, len(d.Events), "alerts came with no token, so they count only once they are sent with it")
	}
}

// admitAnonymous keeps anonymous alerts and others in separate faults, and reports whether the alert may be raised.
func (c *Core) admitAnonymous(inc *incident, source string, f *fault) bool {
	switch {
	case !c.isAnonymous(source):
		return true
	case !inc.observed:
		c.dropUnread(FateRejected, 1, fmt.Sprintf("an alert with no token cannot change the incident %s, which began in enforce mode", inc.view.ID))
		return false
	case f != nil && !mayBeAnonymous(f):
		c.count(FateRepeat, 1)
		return false
	}
	return true
}

// displaceAnonymous drops an anonymous fault for a known sender's fault of the same issue. It returns nil if it did.
func (c *Core) displaceAnonymous(inc *incident, source string, f *fault) *fault {
	if f == nil || !c.settings.OpenWebhook || !inc.observed || c.isAnonymous(source) || f.Source != sourceAlertmanager {
		return f
	}
	inc.faults, inc.run.Lead = lists.Without(inc.faults, f), ""
	c.enter(inc, triage)
	return nil
}

// objectionToAnonymous says why an order with no token cannot be taken for the incident, or gives "".
func (c *Core) objectionToAnonymous(o Order, inc *incident) string {
	switch {
	case !c.settings.OpenOrders:
		return ""
	case !inc.observed:
		return "its incident began in enforce mode, so this needs auth.operator_token_file to be set"
	case o.Verb == OrderRetry && (!c.settings.OpenWebhook || !mayBeAnonymous(inc.lead())):
		return "a retry would still count in enforce mode, so this needs auth.operator_token_file to be set"
	}
	return ""
}
