package suspects

import (
	"cmp"
	"maps"
	"math/bits"
	"slices"

	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/lib/lists"
)

const (
	// A rate follows about the last window jobs.
	window = 200
	// Rates.excess follows about the last excessWindow jobs.
	excessWindow = 20
	// The rates that were used last are kept: up to maxRates in memory, and maxStoredRates across a restart.
	maxRates       = 4096
	maxStoredRates = 128
)

// kind is the jobs that are taken to fail equally often.
type kind struct {
	User string `json:"user"`
	// Size is 0 for one node, 1 for 2 to 7, 2 for 8 to 31, and so on.
	Size int `json:"size,omitempty"`
}

// Rate is how often the jobs of one kind fail. Failures come in runs, as when a user tries a broken program
// again, so the jobs that follow a failure (1) are counted apart from the others (0).
type Rate struct {
	kind
	Jobs   [2]int `json:"jobs"`
	Failed [2]int `json:"failed"`
	Last   int    `json:"last,omitempty"`

	usedAt int
}

// Rates knows how often each user's jobs fail.
type Rates struct {
	byKind map[kind]*Rate
	// uses counts the uses of all rates, and so orders them by Rate.usedAt.
	uses int
	// excess is by how much the latest jobs of all users have failed more often than their rates say.
	excess float64
}

// observe counts a job's outcome, and returns the chance of failure that it had. That of a first job is one half.
func (r *Rates) observe(job cluster.EndedJob) (chance float64) {
	rate := r.use(kind{job.User, bits.Len(uint(len(job.Nodes))) / 2})
	jobs, failed := &rate.Jobs[rate.Last], &rate.Failed[rate.Last]
	usual := float64(*failed+1) / float64(*jobs+2)
	// An outage that fails jobs everywhere is no node's doing.
	chance = min(1, usual+max(0, r.excess))
	rate.Last = 0
	if job.Failed() {
		rate.Last = 1
	}
	r.excess += (float64(rate.Last) - usual - r.excess) / excessWindow
	*jobs++
	*failed += rate.Last
	if *jobs >= window {
		*jobs, *failed = *jobs/2, (*failed+1)/2
	}
	return chance
}

func (r *Rates) use(k kind) *Rate {
	if r.byKind[k] == nil {
		if len(r.byKind) >= maxRates {
			for _, old := range r.oldestFirst()[:maxRates/4] {
				delete(r.byKind, old.kind)
			}
		}
		r.byKind[k] = &Rate{kind: k}
	}
	r.uses++
	r.byKind[k].usedAt = r.uses
	return r.byKind[k]
}

func (r *Rates) oldestFirst() []*Rate {
	return slices.SortedFunc(maps.Values(r.byKind), func(a, b *Rate) int { return cmp.Compare(a.usedAt, b.usedAt) })
}

// StoredRates returns the rates to store. They share memory with r.
func (r *Rates) StoredRates() []*Rate {
	return lists.Last(r.oldestFirst(), maxStoredRates)
}

// RestoreRates takes those back.
func (r *Rates) RestoreRates(stored []*Rate) {
	for _, rate := range stored {
		r.uses++
		r.byKind[rate.kind], rate.usedAt = rate, r.uses
	}
}
