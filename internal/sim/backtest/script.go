package backtest

import (
	"slices"
	"strings"
	"time"

	"github.com/nodemend/nodemend/internal/controller/dispatch"
	"github.com/nodemend/nodemend/internal/controller/journal"
	"github.com/nodemend/nodemend/internal/core"
	"github.com/nodemend/nodemend/internal/step"
)

// checksWithin is how long after the replay's check a recorded one may come, and still speak for it.
const checksWithin = 10 * time.Minute

// script ties the replay's steps to those of a recorded run. A target follows the record for as long
// as both start the same steps in the same turn: it then gets the recorded results at the recorded
// times, and Slurm's recorded word on it. Otherwise it is astray, and the world stands in.
type script struct {
	astray map[string]bool
	// bound holds the replay's calls that await a recorded answer, by the recorded id.
	bound map[string]*step.Request
	// jobs has an entry for each of those calls, which is nil until it has started.
	jobs map[*step.Request]*dispatch.Job
	// incidents holds the replay's ids by the recorded ones, which orders may name.
	incidents map[string]string
	verdicts  map[stepOnTarget][]verdict
	knownJobs knownJobs
}

type stepOnTarget struct{ step, target string }

type verdict struct {
	at     time.Time
	failed bool
}

func newScript(frames []journal.Frame) *script {
	s := &script{
		astray: map[string]bool{}, bound: map[string]*step.Request{}, jobs: map[*step.Request]*dispatch.Job{},
		incidents: map[string]string{}, verdicts: map[stepOnTarget][]verdict{}, knownJobs: newKnownJobs(),
	}
	calls := map[string]stepOnTarget{}
	for _, frame := range frames {
		for _, input := range frame.Inputs {
			if input.Answer == nil {
				continue
			}
			call, v := calls[input.Answer.ID], input.Answer.Result.Value.Verdict
			s.knownJobs.record(frame.At, call, input.Answer.Result.Value)
			delete(calls, input.Answer.ID)
			if (v == step.Pass || v == step.Fail) && call.step != step.Jobs {
				s.verdicts[call] = append(s.verdicts[call], verdict{frame.At, v == step.Fail})
			}
		}
		for _, call := range frame.Calls {
			calls[call.ID] = stepOnTarget{call.Step, call.Target}
		}
	}
	return s
}

// bind ties one turn's calls to the recorded ones. The world answers those that have no counterpart.
// isClear reports whether neither run holds the target.
func (s *script) bind(calls []step.Request, recorded []journal.Call, isClear func(target string) bool) {
	var waiting map[journal.Call]string
	if len(recorded) > 0 {
		waiting = make(map[journal.Call]string, len(recorded))
	}
	for _, call := range recorded {
		waiting[withoutID(call)] = call.ID
	}
	for i := range calls {
		call := &calls[i]
		key := withoutID(journal.CallOf(call))
		id, found := waiting[key]
		if found && key.Job == "" && isFirstCall(id) && isFirstCall(call.ID) && isClear(key.Target) {
			delete(s.astray, key.Target)
		}
		if !found || s.astray[key.Target] {
			s.astray[key.Target] = true
			continue
		}
		incident, _, _ := strings.Cut(id, "/")
		s.bound[id] = call
		s.jobs[call] = nil
		s.incidents[incident] = call.Incident.ID
		delete(waiting, key)
	}
	for key := range waiting {
		s.astray[key.Target] = true
	}
}

func withoutID(call journal.Call) journal.Call {
	call.ID = ""
	return call
}

// keepIfBound reports whether the job's call is bound. If so, it keeps the job for the recorded answer.
func (s *script) keepIfBound(job *dispatch.Job) bool {
	_, bound := s.jobs[job.Request()]
	if bound {
		s.jobs[job.Request()] = job
	}
	return bound
}

// unbind returns the job that has waited for the recorded call.
func (s *script) unbind(id string) *dispatch.Job {
	job := s.jobs[s.bound[id]]
	delete(s.jobs, s.bound[id])
	delete(s.bound, id)
	return job
}

func (s *script) unbindAll() {
	clear(s.bound)
	clear(s.jobs)
}

func isFirstCall(id string) bool { return strings.HasSuffix(id, "/1") }

// order gives a recorded order in the replay's ids.
func (s *script) order(recorded *journal.Order) core.Order {
	order := recorded.Order
	order.Verb, order.Nodes = recorded.Verb, slices.Clone(order.Nodes)
	for i, name := range order.Nodes {
		if id, isID := s.incidents[name]; isID {
			order.Nodes[i] = id
		}
	}
	return order
}

// verdict returns the check's last recorded verdict between since and now, or else one that comes soon after.
func (s *script) verdict(key stepOnTarget, since, now time.Time) (v verdict, found bool) {
	all := s.verdicts[key]
	later, _ := slices.BinarySearchFunc(all, now.Add(1), func(v verdict, t time.Time) int { return v.at.Compare(t) })
	switch {
	case later > 0 && !all[later-1].at.Before(since):
		return all[later-1], true
	case later < len(all) && all[later].at.Sub(now) <= checksWithin:
		return all[later], true
	}
	return verdict{}, false
}
