package dispatch

import (
	"slices"
	"time"

	"github.com/nodemend/nodemend/internal/lib/times"
)

const (
	// Each time slice of a check is sliceGrowth times as long as its last.
	sliceGrowth = 4
	// rounds is the number of slices' lengths. Live, the longest is over 3 hours.
	rounds = 7
)

// checkPool bounds the checks that run together, without letting those that hang keep the others out.
//
// A check that hangs cannot be told from one that works until it has run for a while. So while checks
// wait, one that has used up its time slice is interrupted, and starts again later with a longer one.
// Those with the fewest interruptions go first, and among them the newest: that is the next step of a
// repair which is getting on. While no check waits, none is interrupted.
type checkPool struct {
	limits  Limits
	running []*Job // oldest first
	waiting [rounds][]*call
	// leaving counts the running jobs that have been interrupted.
	leaving       int
	nextInterrupt time.Time
}

func (p *checkPool) add(c *call) {
	round := min(c.interruptions, rounds-1)
	p.waiting[round] = append(p.waiting[round], c)
}

// remove reports whether the call was waiting here.
func (p *checkPool) remove(c *call) bool {
	waiting := &p.waiting[min(c.interruptions, rounds-1)]
	i := slices.Index(*waiting, c)
	if i >= 0 {
		*waiting = slices.Delete(*waiting, i, i+1)
	}
	return i >= 0
}

func (p *checkPool) take(now time.Time, jobs []*Job) ([]*Job, time.Time) {
	slice := p.limits.FirstSlice
	for round := range p.waiting {
		for len(p.waiting[round]) > 0 {
			if !hasRoom(len(p.running), p.slots(round)) {
				return jobs, p.interrupt(now, round)
			}
			newest := len(p.waiting[round]) - 1
			job := &Job{pool: p, calls: []*call{p.waiting[round][newest]}, sliceEnd: now.Add(slice)}
			p.waiting[round] = slices.Delete(p.waiting[round], newest, newest+1)
			p.running = append(p.running, job)
			jobs = append(jobs, job)
		}
		slice *= sliceGrowth
	}
	return jobs, time.Time{}
}

// slots keeps a quarter for first tries.
func (p *checkPool) slots(round int) int {
	if round == 0 {
		return p.limits.Slots
	}
	return p.limits.Slots - p.limits.Slots/4
}

// interrupt ends the oldest job whose slice is used up, unless enough are leaving for the round that
// waits. It returns when to try again.
func (p *checkPool) interrupt(now time.Time, round int) (wake time.Time) {
	if len(p.running)-p.leaving+len(p.waiting[round]) <= p.slots(round) {
		return time.Time{}
	}
	if now.Before(p.nextInterrupt) {
		return p.nextInterrupt
	}
	for _, job := range p.running {
		switch {
		case job.interrupted:
		case now.Before(job.sliceEnd):
			wake = times.Earliest(wake, job.sliceEnd)
		default:
			job.interrupted = true
			job.calls[0].interruptions++
			job.cancel()
			p.leaving++
			p.nextInterrupt = now.Add(p.limits.InterruptEvery)
			return p.nextInterrupt
		}
	}
	return wake
}

func (p *checkPool) release(_ time.Time, job *Job) {
	i := slices.Index(p.running, job)
	p.running = slices.Delete(p.running, i, i+1)
	if job.interrupted {
		p.leaving--
	}
}
