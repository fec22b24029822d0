package slurm

import "sync"

// lastGood bridges the failures of a reading that seldom changes, and that no poll should fail for.
type lastGood[T any] struct {
	mu    sync.Mutex
	value T
}

// update takes a reading if it succeeded, and returns the latest that did.
func (l *lastGood[T]) update(value T, err error) T {
	l.mu.Lock()
	defer l.mu.Unlock()
	if err == nil {
		l.value = value
	}
	return l.value
}
