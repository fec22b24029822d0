package core

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/step"
)

const (
	// resolvesWithin is how long after a node's return its alert may take to resolve.
	resolvesWithin = 30 * time.Minute
	// firingFor is how long an alert counts as firing after its sender last sent it.
	firingFor = 7 * 24 * time.Hour
)

// firingFault is a fault whose incident has closed while its alert fires.
type firingFault struct {
	Issue    string    `json:"issue"`
	Incident string    `json:"incident"`
	Outcome  string    `json:"outcome"`
	ClosedAt time.Time `json:"closed_at"`
	HeardAt  time.Time `json:"heard_at"`
	// Keys are those of the alerts that fire.
	Keys []string `json:"keys"`
	// Tell is set unless a person has the node, or a check that can see the fault found nothing.
	Tell bool `json:"tell,omitempty"`

	// Fault and Case are kept after a person's take-over, for an adoption to inherit.
	Fault *fault    `json:"fault,omitempty"`
	Case  *openCase `json:"case,omitempty"`
}

// openCase is a report that was still open when a person took the node, with the step that followed it.
type openCase struct {
	Issue     string       `json:"issue"`
	Call      *call        `json:"call"`
	StepIndex int          `json:"step_index,omitempty"`
	Report    bus.Report   `json:"report"`
	Identity  bus.Identity `json:"identity,omitzero"`
}

// StillFiring is the nodes whose alerts of one issue fire though their incidents have closed in one way.
type StillFiring struct {
	Nodes   string `json:"nodes"`
	Issue   string `json:"issue"`
	Outcome string `json:"outcome"`
	// Tell is set if a person should be paged.
	Tell bool `json:"tell,omitempty"`
}

func (s StillFiring) String() string {
	since := "after nodemend's checks found nothing"
	switch s.Outcome {
	case outcomeTakenOver:
		since = "after a person took the node from nodemend"
	case outcomeMended:
		since = "after a remedy and the return to service"
	case outcomeCancelled:
		since = "after the order that it waited behind was cancelled"
	}
	return fmt.Sprintf("%s still fires on %s, %s", s.Issue, s.Nodes, since)
}

// firingIndex holds the machines that have such faults, and the list that was last made of them.
type firingIndex struct {
	machines map[string]*Machine
	listed   []StillFiring
	// goodUntil is zero once the list must be made again.
	goodUntil time.Time
}

func (x *firingIndex) note(m *Machine) {
	if x.machines == nil {
		x.machines = map[string]*Machine{}
	}
	x.machines[m.Node] = m
	if len(m.Firing) == 0 {
		delete(x.machines, m.Node)
	}
	x.goodUntil = time.Time{}
}

func (c *Core) saveFiring(m *Machine) {
	c.firing.note(m)
	c.saveMachine(m)
}

// openCase must be asked before the incident's call is dropped.
func (inc *incident) openCase() *openCase {
	cl := inc.reportCall()
	if cl == nil || inc.view.Report == "" {
		return nil
	}
	stored := *cl
	stored.inFlight, stored.Wanted = false, ""
	return &openCase{Issue: inc.Lead, Call: &stored, StepIndex: inc.StepIndex, Report: inc.lastReport(), Identity: inc.view.Identity}
}

// keepFiring follows the end of a node's incident, and keeps the faults whose alerts have not ended.
func (c *Core) keepFiring(inc *incident) {
	outcome, reported := inc.Ending.Outcome, inc.Ending.Case
	inc.Ending.Case = nil
	if r := inc.Release; outcome == outcomeReturned && r != nil && r.Force {
		outcome, reported = outcomeTakenOver, r.Case // it is a person's resume, made through nodemend
	}
	taken := outcome == outcomeTakenOver
	orderCancelled := outcome == outcomeCancelled && inc.lead().Hand != nil
	if !inc.isNode() || inc.Observed || (!taken && !orderCancelled && outcome != outcomeMended && outcome != outcomeTransient) {
		return
	}
	for _, f := range inc.Faults {
		if orderCancelled && f.Led {
			continue // the person knew of it
		}
		kept := &firingFault{Issue: f.Issue, Incident: inc.view.ID, Outcome: outcome, ClosedAt: c.now, HeardAt: c.now, Tell: orderCancelled}
		for _, a := range f.Alerts {
			// An event that only says that something happened has no end to wait for.
			ends := fromOutside(a.Source) && (a.Source == sourceAlertmanager || !f.Latch)
			if !a.Resolved && a.Source != sourceSlurm && f.Rule != "" && f.SlurmReason == nil && (ends || ((taken || orderCancelled) && !f.Cleared)) {
				kept.Keys = append(kept.Keys, a.Key)
				kept.Tell = kept.Tell || (!taken && (outcome == outcomeMended || (a.NeedsProof && len(a.SeenBy) == 0)))
			}
		}
		if len(kept.Keys) == 0 {
			continue
		}
		if taken {
			kept.Fault = &fault{Fault: f.Fault, Plan: f.Plan, Latch: f.Latch, Alerts: f.Alerts}
			if reported != nil && reported.Issue == f.Issue {
				kept.Case, kept.Fault.Rung, kept.Fault.Attempt = reported, f.Rung, f.Attempt
			}
		}
		c.dropFiring(inc.view.Node, func(old *firingFault) bool { return old.Issue == f.Issue })
		m := c.machine(inc.view.Node)
		m.Firing = lastOf(append(m.Firing, kept), maxFaults)
		c.saveFiring(m)
	}
}

// dropFiring forgets the node's faults that pass the filter, and reports whether there were any.
func (c *Core) dropFiring(node string, filter func(*firingFault) bool) bool {
	m := c.firing.machines[node]
	if m == nil || !slices.ContainsFunc(m.Firing, filter) {
		return false
	}
	m.Firing = slices.DeleteFunc(m.Firing, filter)
	c.saveFiring(m)
	return true
}

// stillFires follows a repeat of an alert that an earlier incident dealt with. The issue may be empty if the key is known.
func (c *Core) stillFires(node, issue, key string) {
	m := c.firing.machines[node]
	if m == nil {
		return
	}
	for _, f := range m.Firing {
		switch known := slices.Contains(f.Keys, key); {
		case !known && f.Issue == issue && len(f.Keys) < maxAlertsPerFault:
			f.Keys, f.HeardAt = append(f.Keys, key), c.now
			c.saveFiring(m)
		case known && c.now.Sub(f.HeardAt) > firingFor/7:
			f.HeardAt = c.now
			c.saveFiring(m)
		}
	}
}

// stopsFiring takes an alert off the node's list: it has ended, or an open incident has it again.
func (c *Core) stopsFiring(node, key string) {
	m := c.firing.machines[node]
	if m == nil {
		return
	}
	for _, f := range m.Firing {
		if slices.Contains(f.Keys, key) {
			f.Keys = without(f.Keys, key)
			c.saveFiring(m)
		}
	}
	c.dropFiring(node, func(f *firingFault) bool { return len(f.Keys) == 0 })
}

func (c *Core) canBeInherited(old *firingFault) bool {
	return old.Fault != nil && c.now.Sub(old.HeardAt) <= firingFor
}

func (c *Core) hasFaultToInherit(node string) bool {
	m := c.firing.machines[node]
	return m != nil && slices.ContainsFunc(m.Firing, c.canBeInherited)
}

// inherit follows a drain. If it was an adoption, the faults that a person took with the node are the incident's again.
// One that has struck anew gets its case back, whatever the drain.
func (c *Core) inherit(inc *incident, drain *call) {
	if inc.lead().Hand != nil {
		return
	}
	_, adopted := drain.Step.With[step.Adopting]
	c.dropFiring(inc.view.Node, func(old *firingFault) bool {
		switch again := inc.fault(old.Issue); {
		case !c.canBeInherited(old):
			return false
		case again == inc.lead() && old.Case != nil && inc.Shelved == nil:
			again.Plan, again.Rung, again.Attempt = old.Fault.Plan, old.Fault.Rung, old.Fault.Attempt
			c.inheritCase(inc, again, old.Case)
			return true
		case again != nil || !adopted:
			return adopted
		}
		f := old.Fault
		f.Alerts = slices.DeleteFunc(slices.Clone(f.Alerts), func(a alert) bool { return !slices.Contains(old.Keys, a.Key) })
		if len(f.Alerts) == 0 {
			f.Alerts = []alert{{Key: old.Keys[0], Start: f.Since, Seen: old.HeardAt}}
		}
		inc.Faults = append(inc.Faults, f)
		c.logf(inc, bus.KindAlert, "%s still fires since a person took the node from the incident %s, so this one inherits it", f.Issue, old.Incident)
		if old.Case != nil && inc.Shelved == nil {
			c.inheritCase(inc, f, old.Case)
		}
		return true
	})
}

// inheritCase sets the report aside while the fault's checks run, as a retry does, so that no second one is filed.
func (c *Core) inheritCase(inc *incident, f *fault, reported *openCase) {
	c.logf(inc, bus.KindPlan, "its report %s is still open", reported.Report.Name)
	inc.Lead, inc.StepIndex, f.Led = f.Issue, reported.StepIndex, true
	inc.Shelved, inc.view.Identity = reported.Call, reported.Identity
	inc.view.Report, inc.view.Reports = reported.Report.Name, []bus.Report{reported.Report}
	inc.forgetIdentity()
}

// stillFiring is kept between changes, since a summary is made after every turn.
func (c *Core) stillFiring() []StillFiring {
	x := &c.firing
	if c.now.Before(x.goodUntil) {
		return x.listed
	}
	x.goodUntil, x.listed = c.now.Add(time.Minute), nil
	nodes := map[StillFiring][]string{}
	for name, m := range x.machines {
		if node, present := c.fleet.nodes[name]; !present || node.Off {
			continue
		}
		for _, f := range m.Firing {
			if due := f.Outcome == outcomeTakenOver || f.Outcome == outcomeCancelled || c.now.Sub(f.ClosedAt) >= resolvesWithin; due && c.now.Sub(f.HeardAt) < firingFor {
				kind := StillFiring{Issue: f.Issue, Outcome: f.Outcome, Tell: f.Tell}
				nodes[kind] = append(nodes[kind], name)
			}
		}
	}
	for _, kind := range slices.SortedFunc(maps.Keys(nodes), func(a, b StillFiring) int {
		return cmp.Or(compareTruth(b.Tell, a.Tell), cmp.Compare(a.Issue, b.Issue), cmp.Compare(a.Outcome, b.Outcome))
	}) {
		names := nodes[kind]
		slices.Sort(names)
		kind.Nodes = cluster.Compress(names)
		x.listed = append(x.listed, kind)
	}
	if !c.Ready() {
		x.goodUntil = time.Time{}
	}
	return x.listed
}
