// Package step is the contract between the core and the responders: a request for one check or
// action on one node, and its result.
//
// A step keeps no state and never sleeps. When it needs time it answers Again with a memo, which is
// committed and handed back. So it survives a crash at any point, and runs in virtual time as well.
package step

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/cluster"
)

// Func carries out one call of a step. It returns soon after ctx ends.
type Func func(ctx context.Context, req Request) Result

// Verdict is a step's answer.
type Verdict string

// The verdicts.
const (
	Pass    Verdict = "pass"
	Fail    Verdict = "fail"
	Unknown Verdict = "unknown"
	Again   Verdict = "again"
	// Stale means that Slurm does not show the node as the core believes it, so nothing was done.
	// The core polls Slurm and decides afresh.
	Stale Verdict = "stale"
)

// Progress is how far an action has got in changing the world.
type Progress string

// The values of Progress.
const (
	// NotYet: nothing has changed. The core may drop the step, memo and all.
	NotYet Progress = ""
	// Maybe: a reply was lost, or nodemend crashed during the call. Look before acting again.
	Maybe Progress = "maybe"
	// Done: the change was made. Later calls only watch, so they go on during a pause.
	Done Progress = "done"
)

// Request asks for one call of a step.
type Request struct {
	// ID is the same for every call of one run of the step, across restarts.
	ID   string
	Step string
	With map[string]string
	// Node is Slurm's own spelling of the name. For a rack it is empty, and Members lists its nodes.
	Node    string
	Members []string
	// Action is set when the step runs as an action, and not as a check.
	Action    bool
	NeedsIdle bool
	// Loads is set for a load test. From its first call to its verdict its Progress is Maybe, and it
	// gives a verdict only once its load has ended.
	Loads bool
	// OnIdle, with Loads, is set if the node is in service. The test then gives way to users, and answers Stale if it has.
	OnIdle bool `json:",omitempty"`
	// Moves is set for nodemend's own deallocate, whose name a site's command may also have.
	Moves bool
	// Reboots is set for a site's command that is a reboot method, and runs as a reboot by that method alone.
	Reboots bool
	// Stop asks a load test to end its load, and to pass once it surely has.
	Stop bool
	// Peers are the other nodes that the step may use: drained, idle, and held for it.
	Peers []string
	// OneRack is set when the node and its peers are known to share a rack.
	OneRack bool

	// Now is the only clock that a step may read. A call can come earlier than it asked for.
	// It is steady: it does not follow a step of the wall clock, and ClockOffset is the sum of those.
	Now         time.Time
	ClockOffset time.Duration
	StartedAt   time.Time
	// RebootedAt is when the node came back from this incident's last reboot, if there was one.
	RebootedAt time.Time

	Memo     json.RawMessage
	Progress Progress
	// Wanted is the verdict of the action that the previous call wanted; Unknown if it was not run.
	Wanted Verdict

	// Settled names the reports on the node's host whose cases are over, and must not be followed again.
	Settled []string

	// Metadata, if set, is the service that the identity step asks over ssh, in place of the whole cluster's.
	Metadata *MetadataService `json:"-"`

	Restart *Restart
	// OrderedLength is how long the order of a campaign has its tests run, or 0.
	OrderedLength time.Duration
	// Window is the reservation that ReserveWindow makes, or UnreserveWindow removes.
	Window *cluster.Window

	// Subject is that of the fault whose playbook runs.
	Subject  Subject
	Incident bus.Incident
	Checks   *Checks
	// Outcome is set if a peer has run this step for the node.
	Outcome *Outcome `json:",omitempty"`
	// Usual has, by node, what the speeds of a load test are compared with.
	Usual map[string][]Usual `json:",omitempty"`
}

// Wall turns a time that came from Now into one that people and other systems can use.
func (r Request) Wall(steady time.Time) time.Time { return steady.Add(r.ClockOffset) }

// Duration returns an argument of the kind [AnyDuration], or unset if the playbook gives none.
func (r Request) Duration(argument string, unset time.Duration) time.Duration {
	if length, err := time.ParseDuration(r.With[argument]); err == nil {
		return length
	}
	return unset
}

// Acts reports whether this call may change the world, or put load on the node.
func (r Request) Acts() bool {
	return (r.Action || r.Loads || r.NeedsIdle) && r.Progress != Done && !r.Stop
}

// Result is what one call came to.
type Result struct {
	Verdict Verdict
	// Summary is one sentence for a person, with no full stop.
	Summary  string
	Evidence []bus.Evidence

	// After is the delay that Again asks for. With OnPoll, the next poll of Slurm ends it early.
	After  time.Duration
	OnPoll bool
	// Memo replaces the step's memo when it is set.
	Memo json.RawMessage
	// Progress must be set by every call of an action that answers Again or Unknown.
	Progress Progress
	// NoEffect, with Again or Unknown, says that the action was seen not to work. Its Progress goes back to
	// NotYet, and it counts in limits and history only if a later call does it again.
	NoEffect bool
	// WentDown, with NoEffect, says that a reboot has taken the node down for good. That much counts in any case.
	WentDown bool `json:",omitempty"`
	// MayBeOff, with a Memo, says that the machine may stay switched off if the action is dropped once it has begun.
	MayBeOff bool `json:",omitempty"`
	// Wants, with Again, names an action to run through the gate before the next call.
	Wants string
	// Borrow, with Again, asks for peers. The next call has all of them, or none and Wanted Unknown.
	Borrow *Borrow
	// Release, with Again, gives peers back. A verdict gives back the rest.
	Release []string
	// Report, with Again, names the report that the cloud accepted. The incident is then replacing.
	Report string
	// Ticket, with Report, means that only a person's word ends it, and that a repair which fails needs another.
	Ticket bool
	// Status, with Report, is the cloud's latest word on it.
	Status string
	// Concern, with Report, tells a person what is amiss and what to do, while the step goes on.
	Concern string
	// Repaired, with Report, says that the provider has proof of the repair. The case then ends as soon as the
	// node answers, even on the same host or on one that is not known. Each answer must say it again until then.
	Repaired bool `json:",omitempty"`
	// Void means that the cloud will not act on the report. With Again the step starts anew, through
	// the gate. With Unknown a person is asked.
	Void bool

	// Blame, with Fail, says what is at fault. With Wants, it says what the action is to mend.
	Blame Blame
	// Blind, with Pass, says why the check could not have seen the incident's fault: the node has nothing
	// of the kind to check, or the device that the alert names was not among those checked.
	Blind string

	// Permanent, with Unknown, means that retrying cannot help: a person is asked at once.
	// With Wants, it means that the configuration forbids the action: it is not run, and Wanted is Unknown.
	Permanent bool
	// Unreachable, with Unknown, means that the transport got no answer from the node.
	Unreachable bool
	// Away, with Unknown, names an outside system (Slurm, or a provider) that does not answer. The step
	// is retried with backoff, no sooner than After, for as long as that lasts.
	Away string

	Identity *bus.Identity
	// Layout comes with Identity, if it could be read.
	Layout *Layout
	// Speeds are those of the load tests that ended in this call.
	Speeds []Speed `json:",omitempty"`
	// Findings are those of the tests that a step is made of.
	Findings []bus.Finding `json:",omitempty"`
	// Outcomes, with a verdict, are those of the peers that came with Borrow.SameStep.
	Outcomes map[string]Outcome `json:",omitempty"`
	// Xids, with Fail, are the harmful ones that the kernel has logged.
	Xids []int `json:",omitempty"`
	// MountFaults, with Fail, are the mounts that failed.
	MountFaults []MountFault
	// Node is the node as Slurm showed it after the step.
	Node *cluster.Node
	// Jobs are those that the step saw on the node.
	Jobs []cluster.Job
	// Attempts are the jobs that the step found to restart, or the one that RestartJob is about.
	Attempts []cluster.Attempt `json:",omitempty"`
	// Recovery, with Again, is how far RestartJob has got.
	Recovery bus.RecoveryState `json:",omitempty"`
	// Events are new findings, which go through the rules like any other event.
	Events []bus.Event
}

// Borrow asks for one known-good node like the request's own, or for the request's rack.
type Borrow struct {
	Rack bool `json:"rack,omitempty"`
	// SameStep asks for the nodes of its rack that run the same playbook, once they have come to this step. There may be none.
	SameStep bool `json:"same_step,omitempty"`
	// SameRack restricts a partner to the node's rack, where that is known.
	SameRack bool     `json:"same_rack,omitempty"`
	Avoid    []string `json:"avoid,omitempty"`
}

// AwaySlurm is Result.Away for a slurmctld that does not answer.
const AwaySlurm = "slurm"

// Resultf builds a result with a formatted summary.
func Resultf(v Verdict, format string, args ...any) Result {
	return Result{Verdict: v, Summary: fmt.Sprintf(format, args...)}
}

// Concernf is the result of a step that goes on, and tells a person what is wrong meanwhile.
func Concernf(format string, args ...any) Result {
	result := Resultf(Again, format, args...)
	result.Concern = result.Summary
	return result
}

// NeedsTicket tells a person what to do about a node that nodemend cannot report.
const NeedsTicket = "it needs a ticket: nodemend bundle collects the evidence, and nodemend replace --done checks the node after its repair"

// Impossible is the result of a step that can never run as things are set up.
func Impossible(format string, args ...any) Result {
	r := Resultf(Unknown, format, args...)
	r.Permanent = true
	return r
}

// SlurmFailed is the result of a step whose call to Slurm has ended in err.
func SlurmFailed(err error) Result {
	r := Resultf(Unknown, "%v", err)
	if errors.Is(err, cluster.ErrAway) {
		r.Away = AwaySlurm
	}
	return r
}

// WithProgress returns the result with its Progress set.
func (r Result) WithProgress(p Progress) Result {
	r.Progress = p
	return r
}

// Memo encodes a step's own plain struct for Result.Memo.
func Memo[T any](v T) json.RawMessage {
	memo, err := json.Marshal(v)
	if err != nil {
		panic(fmt.Sprintf("memo of type %T cannot be encoded: %v", v, err))
	}
	return memo
}

// Recall decodes the request's memo, and gives the zero value on a first call.
func Recall[T any](req Request) (T, error) {
	var v T
	if len(req.Memo) == 0 {
		return v, nil
	}
	if err := json.Unmarshal(req.Memo, &v); err != nil {
		return v, fmt.Errorf("the stored memo of %s cannot be read: %w", req.Step, err)
	}
	return v, nil
}
