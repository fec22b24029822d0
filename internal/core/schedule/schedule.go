// Package schedule knows when each node last passed each scheduled test, and so whose turn it is.
package schedule

import (
	"cmp"
	"slices"
	"time"

	"github.com/nodemend/nodemend/internal/core/clock"
	"github.com/nodemend/nodemend/internal/core/inventory"
	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/rules"
)

const (
	// A test is due before its pass runs out, so that an idle node stays fresh. A suspect's is due much sooner.
	dueShare        = 0.8
	suspectDueShare = 0.25
	// After no verdict, a test waits for so long, or for a tenth of its period if that is less.
	afterGivingWay = 5 * time.Minute
	afterUnknown   = time.Hour

	maxTrouble = 240
)

// Record is what is stored of one node.
type Record struct {
	// Running names the test that may have a job in Slurm.
	Running string             `json:"running,omitempty"`
	Tests   map[string]Outcome `json:"tests,omitempty"`
}

// Outcome is how one test has gone on one node.
type Outcome struct {
	PassedAt time.Time `json:"passed_at,omitzero"`
	// Failures counts those since the last pass. After each odd one, the test is run once more.
	Failures int `json:"failures,omitempty"`
	// Trouble is the summary of the last run, if that failed or could not tell.
	Trouble   string    `json:"trouble,omitempty"`
	NotBefore time.Time `json:"not_before,omitzero"`
}

func (o Outcome) awaitsSecondRun() bool { return o.Failures%2 == 1 }

// Book has every node's record.
type Book struct {
	clock *clock.Clock
	nodes *inventory.Inventory
	// changed is told of each node whose record must be stored.
	changed func(node string)
	records map[string]*Record
}

// NewBook returns one in which no node has been tested.
func NewBook(now *clock.Clock, nodes *inventory.Inventory, changed func(node string)) *Book {
	return &Book{clock: now, nodes: nodes, changed: changed, records: map[string]*Record{}}
}

// Record returns the node's, or nil.
func (b *Book) Record(node string) *Record { return b.records[node] }

// Restore takes back a stored record, which may be nil.
func (b *Book) Restore(node string, r *Record) {
	delete(b.records, node)
	if r != nil {
		b.records[node] = r
	}
}

// Running returns the tests that may have a job in Slurm, by node.
func (b *Book) Running() map[string]string {
	running := map[string]string{}
	for node, r := range b.records {
		if r.Running != "" {
			running[node] = r.Running
		}
	}
	return running
}

func (b *Book) edit(node string) *Record {
	r := cmp.Or(b.records[node], &Record{})
	if r.Tests == nil {
		r.Tests = map[string]Outcome{}
	}
	b.records[node] = r
	b.changed(node)
	return r
}

func (b *Book) outcome(node, test string) Outcome {
	if r := b.records[node]; r != nil {
		return r.Tests[test]
	}
	return Outcome{}
}

// SetRunning notes which test has a job on the node. Give it "" once that job has left Slurm.
func (b *Book) SetRunning(node, test string) { b.edit(node).Running = test }

// Passed takes a pass of the test, whoever ran it.
func (b *Book) Passed(node, test string) { b.edit(node).Tests[test] = Outcome{PassedAt: b.clock.Now} }

// Take notes what a run came to, and reports whether that is a second failure in a row.
func (b *Book) Take(node string, s rules.Schedule, r step.Result) (confirmed bool) {
	o := b.outcome(node, s.Test)
	var wait time.Duration
	switch r.Verdict {
	case step.Pass:
		b.Passed(node, s.Test)
		return false
	case step.Fail:
		o.Failures++
		o.Trouble = text.Line(r.Summary, maxTrouble)
		confirmed = !o.awaitsSecondRun()
		if confirmed {
			o.PassedAt, wait = time.Time{}, s.Every
		}
	case step.Unknown:
		o.Trouble, wait = text.Line(r.Summary, maxTrouble), min(afterUnknown, s.Every/10)
	default:
		wait = min(afterGivingWay, s.Every/10)
	}
	o.NotBefore = b.clock.Now.Add(wait)
	b.edit(node).Tests[s.Test] = o
	return confirmed
}

// Forget follows a change of the machine behind the name.
func (b *Book) Forget(node string) {
	if r := b.records[node]; r != nil && len(r.Tests) > 0 {
		clear(b.edit(node).Tests)
	}
}

// each visits every node with each test that it should pass. Unless a schedule names its nodes, it is for those
// to which Slurm gives a generic resource, or for all if none has any.
func (b *Book) each(tests []rules.Schedule, visit func(node string, s rules.Schedule)) {
	anyHasGres := slices.ContainsFunc(b.nodes.Names, func(name string) bool { return b.nodes.Node(name).Gres != "" })
	var taken []string
	for _, name := range b.nodes.Names {
		byDefault := !anyHasGres || b.nodes.Node(name).Gres != ""
		taken = taken[:0]
		for _, s := range tests {
			if (s.Nodes[name] || (s.Nodes == nil && byDefault)) && !slices.Contains(taken, s.Test) {
				taken = append(taken, s.Test)
				visit(name, s)
			}
		}
	}
}

// Turn is a test that is due on a node.
type Turn struct {
	Node string
	rules.Schedule

	// urgency is 2 for a second run, and 1 for a suspect.
	urgency  int
	passedAt time.Time
}

func (t Turn) compare(other Turn) int {
	return cmp.Or(other.urgency-t.urgency, t.passedAt.Compare(other.passedAt))
}

// Due returns up to so many turns, one to a node: second runs first, then suspects, then the longest untested.
func (b *Book) Due(tests []rules.Schedule, most int, free, suspect func(node string) bool) (turns []Turn) {
	b.each(tests, func(node string, s rules.Schedule) {
		o := b.outcome(node, s.Test)
		turn, share := Turn{Node: node, Schedule: s, passedAt: o.PassedAt}, dueShare
		if o.awaitsSecondRun() {
			turn.urgency, share = 2, 0
		} else if suspect(node) {
			turn.urgency, share = 1, suspectDueShare
		}
		due := b.clock.Passed(o.NotBefore) && b.clock.Passed(o.PassedAt.Add(time.Duration(share*float64(s.Every))))
		switch last := len(turns) - 1; {
		case !due || !free(node):
		case last < 0 || turns[last].Node != node:
			turns = append(turns, turn)
		case turn.compare(turns[last]) < 0:
			turns[last] = turn
		}
	})
	slices.SortStableFunc(turns, Turn.compare)
	return turns[:min(len(turns), most)]
}
