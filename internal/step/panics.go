package step

import (
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"
)

// Bug is a panic that was recovered from. It may have come after the step changed something.
type Bug struct {
	Cause string
	Stack string
}

func (b *Bug) Error() string { return "nodemend hit a bug: " + b.Cause }

// Contain is deferred to turn a panic into a [*Bug] in err.
func Contain(err *error) {
	switch cause := recover().(type) {
	case nil:
	case *Bug:
		*err = cause
	default:
		*err = &Bug{Cause: fmt.Sprint(cause), Stack: string(debug.Stack())}
	}
}

// Try runs do, and returns its panic or nil.
func Try(do func()) *Bug {
	err := func() (err error) {
		defer Contain(&err)
		do()
		return nil
	}()
	bug, _ := errors.AsType[*Bug](err)
	return bug
}

// Group is a [sync.WaitGroup] for the goroutines of a step. Their panic comes out of Wait, where it costs only that call.
type Group struct {
	running sync.WaitGroup
	bug     atomic.Pointer[Bug]
}

// Go runs do in a new goroutine.
func (g *Group) Go(do func()) {
	g.running.Go(func() { g.bug.CompareAndSwap(nil, Try(do)) })
}

// Wait returns when all have, and panics if one did.
func (g *Group) Wait() {
	g.running.Wait()
	if bug := g.bug.Load(); bug != nil {
		panic(bug)
	}
}
