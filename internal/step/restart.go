package step

import (
	"time"

	"github.com/nodemend/nodemend/internal/cluster"
)

// Restart is the part of a request that only RestartJob has. The request's Node is the faulty one.
//
// With the request's Stop, the step requeues nothing, and only follows the job. Its Progress is Done once the job is requeued.
type Restart struct {
	// Job is the attempt that the fault has hit.
	Job cluster.Attempt
	// EvenIfFailed allows the requeue of an attempt that has crashed.
	EvenIfFailed bool
	// Tell is what the job's owner should have been told by now, if anything.
	Tell string

	// KeepFor is how long nodes are kept for the job; 0 for not at all.
	KeepFor time.Duration
	// Suspect are those of the job's nodes that have a fault, and Spares are nodes that could take their place, best first.
	Suspect, Spares []string
	// SpareReservation names the site's reservation of spares, if it has one. It comes before Spares.
	SpareReservation string
}

// ByPerson is the argument of Requeue that is set if a person approved it.
const ByPerson = "by_person"
