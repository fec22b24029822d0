package core

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/core/campaign"
	"github.com/nodemend/nodemend/internal/core/inventory"
	"github.com/nodemend/nodemend/internal/core/maintenance"
	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/step/hardware"
	"github.com/nodemend/nodemend/rules"
)

// This file takes an operator's request. The files beside it carry out each kind.

// The things that an operator can order.
const (
	OrderApprove = "approve"
	OrderCancel  = "cancel"
	OrderRetry   = "retry"
	OrderPause   = "pause"
	OrderUnpause = "unpause"
	// OrderResetHistory takes nodes, physical hosts and devices.
	OrderResetHistory = "reset-history"
	// OrderRun opens a campaign.
	OrderRun = "run"
	// These ask for the action of the same name.
	OrderDrain   = "drain"
	OrderUndrain = "undrain"
	OrderReboot  = "reboot"
	OrderReplace = "replace"
)

// Orders lists the verbs of all orders.
func Orders() []string {
	return []string{OrderApprove, OrderCancel, OrderRetry, OrderPause, OrderUnpause, OrderResetHistory, OrderDrain, OrderUndrain, OrderReboot, OrderReplace, OrderRun}
}

// Order is an operator's request.
type Order struct {
	Verb string `json:"-"`
	// Nodes are names of nodes, or ids of open incidents.
	Nodes []string `json:"nodes,omitempty"`
	Rack  string   `json:"rack,omitempty"`
	// DryRun changes nothing. Force makes an undrain skip the checks. Category is for a replace.
	DryRun   bool   `json:"dry_run,omitempty"`
	Force    bool   `json:"force,omitempty"`
	Category string `json:"category,omitempty"`
	// Done makes a replace say that the repair is over, and start the checks.
	Done bool `json:"done,omitempty"`
	// Action is what an approval is for. Without it, only what asked for an approval gets one.
	Action string `json:"action,omitempty"`
	// Playbooks narrow a pause or an unpause. Until ends a pause, and All makes an unpause end every one.
	Playbooks []string  `json:"playbooks,omitempty"`
	Until     time.Time `json:"until,omitzero"`
	All       bool      `json:"all,omitempty"`
	Reason    string    `json:"reason,omitempty"`
	// Campaign has a run or a reboot go through its nodes in turn.
	Campaign *campaign.Options `json:"campaign,omitempty"`
	// Jobs are the running ones, which the dry run of a campaign needs.
	Jobs []cluster.Job `json:"-"`
	// Window makes a drain a maintenance at that time. Maintenance makes a cancel or an approval be about that alone.
	Window      *maintenance.Span `json:"window,omitempty"`
	Maintenance bool              `json:"maintenance,omitempty"`
	// Shown is the stamp of the incident or campaign as the person saw it, or the start of the pause to be ended.
	// If that has changed, the order is refused.
	Shown string `json:"shown,omitempty"`
	// By is who gives the order. The server sets both for a person's own login; otherwise By is only what the caller says.
	By       string `json:"by,omitempty"`
	OwnLogin bool   `json:"own_login,omitempty"`
}

// Nameless stands for a caller who gives no name.
const Nameless = "an operator"

// Pausing reports whether the verb is about a pause, and so about no incident.
func Pausing(verb string) bool { return verb == OrderPause || verb == OrderUnpause }

// ByHand reports whether the order asks for an action.
func (o Order) ByHand() bool {
	return slices.Contains([]string{OrderDrain, OrderUndrain, OrderReboot, OrderReplace, OrderRun}, o.Verb)
}

// Validate reports what the order lacks, or has too much of.
func (o Order) Validate() error {
	return cmp.Or(o.validateCampaign(), o.validateTarget(), o.validatePause(), o.validateAction(), o.validateWindow())
}

func (o Order) validateTarget() error {
	switch nodes, rack := len(o.Nodes) > 0, o.Rack != ""; {
	case o.Verb == OrderPause && strings.TrimSpace(o.Reason) == "" && !o.aboutCampaigns():
		return errors.New("a pause needs a reason, so that the next person knows when it may end")
	case nodes && rack, !nodes && !rack && !Pausing(o.Verb) && (o.Campaign == nil || o.Campaign.Partition == ""):
		return fmt.Errorf("%s needs either nodes or a rack", o.Verb)
	case o.Verb == OrderResetHistory && rack:
		return fmt.Errorf("%s takes nodes, hosts and %ss, and no rack", o.Verb, hardware.Device)
	}
	return nil
}

func (o Order) validatePause() error {
	switch {
	case len(o.Playbooks) > 0 && !Pausing(o.Verb), !o.Until.IsZero() && o.Verb != OrderPause, o.All && o.Verb != OrderUnpause:
		return fmt.Errorf("%s does not take one of playbooks, until and all that it was given", o.Verb)
	case o.All && (len(o.Nodes)+len(o.Playbooks) > 0 || o.Rack != ""):
		return errors.New("all ends every pause, and takes no nodes or playbooks")
	}
	return nil
}

func (o Order) validateAction() error {
	switch {
	case o.DryRun && !o.ByHand(), o.Force && o.Verb != OrderUndrain, o.Category != "" && o.Verb != OrderReplace:
		return fmt.Errorf("%s does not take one of dry_run, force and category that it was given", o.Verb)
	case o.Done && (o.Verb != OrderReplace || o.Category != ""):
		return errors.New("done is only for replace, and then there is no report to give a category to")
	case o.Category != "":
		return rules.CheckCategory(o.Category)
	}
	return nil
}

// Reply says what came of an Order, in a sentence for each node.
type Reply struct {
	Done    []string `json:"done"`
	Refused []string `json:"refused"`
	// Incidents are the ids of those that carry out an action asked for by hand.
	Incidents []string `json:"incidents,omitempty"`
	// Campaign is the id of the one that the order has opened.
	Campaign string `json:"campaign,omitempty"`
	// History answers a HistoryQuery, and is nil if nothing has the name.
	History *inventory.Record `json:"-"`
}

func (r *Reply) add(done bool, subject, words string) {
	if subject != "" {
		words = text.Line(subject, 80) + ": " + words
	}
	if done {
		r.Done = append(r.Done, words)
	} else {
		r.Refused = append(r.Refused, words)
	}
}

func (o Order) applyTo(c *Core) {
	o.By, o.Reason = cmp.Or(text.Line(o.By, 80), Nameless), text.Line(o.Reason, 300)
	reply := &Reply{Done: []string{}, Refused: []string{}}
	named := len(o.Nodes)
	o.Nodes = c.controlCampaigns(o, reply)
	switch {
	case named > 0 && len(o.Nodes) == 0:
	case o.Verb == OrderPause:
		c.pause(o, reply)
	case o.Verb == OrderUnpause:
		c.unpause(o, reply)
	case o.Verb == OrderResetHistory:
		for _, name := range o.Nodes {
			done, words := c.resetHistory(o, name)
			reply.add(done, name, words)
		}
	case o.ByHand():
		c.orderAction(o, reply)
	case o.Maintenance:
		c.orderAboutWindows(o, reply)
	default:
		c.orderIncidents(o, reply)
	}
	c.out.Replies = append(c.out.Replies, *reply)
}

// logOrder enters an order that was accepted in the incident's timeline.
func (c *Core) logOrder(inc *incident, o Order, words string) {
	inc.view.Attended = true
	c.renewStamp(inc)
	c.logOperator(inc, o, "%s", o.signed(words))
}

// signed puts the order's giver before the words, and their reason after them.
func (o Order) signed(words string) string {
	return o.By + ": " + words + text.Suffix("; their reason: ", o.Reason)
}

func (c *Core) logOperator(inc *incident, o Order, format string, args ...any) {
	c.log(inc, bus.Entry{Kind: bus.KindOperator, By: o.By, Order: o.Verb, Text: fmt.Sprintf(format, args...)})
	c.touch(inc)
}

// namedNodes gives the order's nodes as Slurm spells them, and those that it does not know.
// The id of an incident stands for its node or its rack.
func (c *Core) namedNodes(o Order) (known, unknown []string) {
	if o.Rack != "" {
		if rack := c.nodes.FindRack(o.Rack); rack != "" {
			return slices.Clone(c.nodes.RackMembers(rack)), nil
		}
		return nil, []string{"rack " + o.Rack}
	}
	for _, typed := range o.Nodes {
		switch name, inc := c.nodes.Index.Find(typed), c.byID[typed]; {
		case name != "":
			known = append(known, name)
		case inc != nil && inc.isNode():
			known = append(known, inc.view.Node)
		case inc != nil && inc.isRack() && len(c.nodes.RackMembers(inc.view.Rack)) > 0:
			known = append(known, c.nodes.RackMembers(inc.view.Rack)...)
		default:
			unknown = append(unknown, typed)
		}
	}
	return known, unknown
}
