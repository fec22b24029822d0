package dispatch

import (
	"time"

	"github.com/nodemend/nodemend/internal/lib/times"
	"github.com/nodemend/nodemend/internal/step"
)

// batcher lets an item go at once when it is idle, and otherwise together with the others that come meanwhile.
type batcher[T any] struct {
	limits  Limits
	waiting []T
	running int
	// latest numbers the last batch, which holds the next one back until holdUntil.
	latest    int
	holdUntil time.Time
}

// next returns a batch that may start now, and its number. If none may, it returns nil.
func (b *batcher[T]) next(now time.Time) (items []T, number int) {
	if len(b.waiting) == 0 || now.Before(b.holdUntil) || !hasRoom(b.running, b.limits.MaxBatches) {
		return nil, 0
	}
	items = b.waiting
	b.waiting = nil
	if !hasRoom(len(items), b.limits.MaxBatch) {
		items, b.waiting = items[:b.limits.MaxBatch], items[b.limits.MaxBatch:]
	}
	b.running++
	b.latest++
	b.holdUntil = now.Add(b.limits.BatchHold)
	return items, b.latest
}

// wake is when next must be called even if no batch ends; zero for never.
func (b *batcher[T]) wake(now time.Time) time.Time {
	if len(b.waiting) == 0 || !now.Before(b.holdUntil) {
		return time.Time{}
	}
	return b.holdUntil
}

// finish ends a batch. If it is the latest, the next may start at nextAt.
func (b *batcher[T]) finish(nextAt time.Time, number int) {
	b.running--
	if number == b.latest {
		b.holdUntil = nextAt
	}
}

// batchPool runs the calls of a step that Slurm takes for many nodes at once.
type batchPool struct{ batcher[*call] }

func (p *batchPool) add(c *call) { p.waiting = append(p.waiting, c) }

func (p *batchPool) take(now time.Time, jobs []*Job) ([]*Job, time.Time) {
	for calls, number := p.next(now); calls != nil; calls, number = p.next(now) {
		jobs = append(jobs, &Job{pool: p, calls: calls, batch: number})
	}
	return jobs, p.wake(now)
}

func (p *batchPool) release(now time.Time, job *Job) {
	switch size := len(job.calls); {
	case size == 1:
		p.finish(times.Earliest(p.holdUntil, now), job.batch)
	case job.Request().Step == step.Undrain:
		p.finish(now.Add(min(time.Duration(size)*p.limits.UndrainRest, p.limits.MaxYield)), job.batch)
	default:
		p.finish(times.Earliest(p.holdUntil, now.Add(p.limits.BatchRest)), job.batch)
	}
}
