package holder

import (
	"context"
	"math"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
)

const requestsAtOnce = 16

// Runtime is the holder's clock and goroutines, so that the simulation can run it in virtual time.
type Runtime interface {
	Now() time.Time
	// Go runs work in the background.
	Go(work func())
	// Each calls work with 0 to count-1, some at once, and returns when all have.
	Each(count int, work func(i int))
	// Wait returns when done is closed, the limit is over or ctx has ended.
	Wait(ctx context.Context, done <-chan struct{}, limit time.Duration)
}

// Live is the [Runtime] of a real program.
type Live struct{}

// Now implements Runtime.
func (Live) Now() time.Time { return time.Now() }

// Go implements Runtime.
func (Live) Go(work func()) { go work() }

// Each implements Runtime.
func (Live) Each(count int, work func(int)) {
	var group errgroup.Group
	group.SetLimit(requestsAtOnce)
	for i := range count {
		group.Go(func() error {
			work(i)
			return nil
		})
	}
	_ = group.Wait() // none returns an error
}

// Wait implements Runtime.
func (Live) Wait(ctx context.Context, done <-chan struct{}, limit time.Duration) {
	select {
	case <-done:
	case <-time.After(limit):
	case <-ctx.Done():
	}
}

// queue runs one piece of work at a time, in order.
type queue struct {
	runtime Runtime

	mu sync.Mutex
	// last is closed when the latest work has ended. next is that of background work which has not started yet.
	last, next chan struct{}
}

// do runs work once all earlier work has ended.
func (q *queue) do(work func()) {
	const forever = math.MaxInt64
	done := make(chan struct{})
	defer close(done)
	q.mu.Lock()
	before := q.last
	q.last = done
	q.mu.Unlock()
	if before != nil {
		q.runtime.Wait(context.Background(), before, forever)
	}
	work()
}

// soon has work done in the background, unless the same is already waiting to start. The channel is closed when it has ended.
func (q *queue) soon(work func()) <-chan struct{} {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.next == nil {
		ended := make(chan struct{})
		q.next = ended
		q.runtime.Go(func() {
			defer close(ended)
			q.do(func() {
				q.mu.Lock()
				q.next = nil
				q.mu.Unlock()
				work()
			})
		})
	}
	return q.next
}
