// Package slurm reads and changes a Slurm cluster: a [Responder] through scontrol, sinfo and squeue,
// and a [REST] through slurmrestd.
//
// It decides nothing. The caller decides whether to make a change, and reads the node back afterwards.
package slurm

import (
	"cmp"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/nodemend/nodemend/internal/cluster"
)

const defaultTimeout = 30 * time.Second

// Settings configures a [Responder]. The zero value works.
type Settings struct {
	// Env is added to the environment of Slurm's commands, such as SLURM_CONF=/etc/slurm/slurm.conf.
	Env []string
	// Timeout bounds each command; 30 seconds if zero.
	Timeout time.Duration
	// MaxRack is how many nodes a block or a switch may have, and still be a rack; [cluster.DefaultMaxRack] if zero.
	MaxRack int
	// SrunOptions are added to those of each test's job, and win over them.
	SrunOptions []string
}

// Responder runs the Slurm commands that it finds on PATH. It is safe for concurrent use.
type Responder struct {
	env     environment
	timeout time.Duration
	maxRack int
	turns   turns

	// lastStart is slurmctld's start time at the last poll, if that succeeded.
	lastStart atomic.Pointer[time.Time]
	// lastNodeCount sizes the buffers of the next poll.
	lastNodeCount     atomic.Int64
	racks             lastGood[map[string]string]
	partitionSuspends lastGood[map[string]bool]
	commentLock       *semaphore.Weighted

	srunOptions []string
	tests       *tests
}

var _ cluster.Scheduler = (*Responder)(nil)

// New returns a Responder. It contacts nothing.
func New(s Settings) *Responder {
	timeout := cmp.Or(s.Timeout, defaultTimeout)
	return &Responder{
		env: newEnvironment(s.Env), timeout: timeout, turns: newTurns(timeout),
		maxRack: cmp.Or(s.MaxRack, cluster.DefaultMaxRack), commentLock: semaphore.NewWeighted(1),
		srunOptions: s.SrunOptions, tests: &tests{byName: map[string]*test{}, lifts: map[string]*lift{}},
	}
}
