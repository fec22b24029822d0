// Package suspects finds the nodes on which far more jobs fail than chance explains.
//
// Each node has a score, which is a cumulative sum test (CUSUM): the log of how much likelier its jobs' outcomes
// are if the node breaks a share of them, than if they fail as their users' jobs do anywhere. A failure
// raises the score by how unlikely it was, and a success lowers it. It never goes below zero.
package suspects

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/nodemend/nodemend/internal/cluster"
)

const (
	// badNodeBreaks is the share of its jobs that the test takes a bad node to break.
	badNodeBreaks = 0.3
	// threshold is the score of a suspect. One user can give a node maxPerUser of it, so it takes three.
	threshold  = 9.0
	maxPerUser = 4.0
	// maxUsers bounds a node's tally.
	maxUsers = 12
	// evenOdds is the score at which a node is as likely bad as not, if 1 in 150 is.
	evenOdds = 5.0
	// lasts is how long a score outlasts the node's last failed job.
	lasts = 30 * 24 * time.Hour
	// A tally is stored when its score has moved by saveStep.
	saveStep = 2.0
)

// Tally is the case against one node.
type Tally struct {
	// Scores are by user.
	Scores []UserScore `json:"scores"`
	// Jobs and Failed count from when the score was last zero, and Expected is how many would fail by chance.
	Jobs     int     `json:"jobs"`
	Failed   int     `json:"failed"`
	Expected float64 `json:"expected"`
	// LastJob is the latest that failed.
	LastJob string    `json:"last_job"`
	LastAt  time.Time `json:"last_at"`

	stored float64
}

// UserScore is the part of a node's score that comes from one user's jobs.
type UserScore struct {
	User  string  `json:"user"`
	Score float64 `json:"score"`
}

// score takes nil for a node with no tally.
func (t *Tally) score() (sum float64) {
	if t != nil {
		for _, s := range t.Scores {
			sum += s.Score
		}
	}
	return sum
}

func (t *Tally) raise(user string, by float64) {
	i := slices.IndexFunc(t.Scores, func(s UserScore) bool { return s.User == user })
	if i < 0 {
		i = len(t.Scores)
		t.Scores = append(t.Scores, UserScore{User: user})
	}
	t.Scores[i].Score = min(t.Scores[i].Score+by, maxPerUser)
	slices.SortStableFunc(t.Scores, func(a, b UserScore) int { return cmp.Compare(b.Score, a.Score) })
	t.Scores = t.Scores[:min(len(t.Scores), maxUsers)]
}

// lower takes from each user's part in proportion.
func (t *Tally) lower(by float64) {
	left := max(0, 1-by/t.score())
	for i := range t.Scores {
		t.Scores[i].Score *= left
	}
}

// Suspect is a node whose score has reached the threshold.
type Suspect struct {
	Node  string  `json:"node"`
	Score float64 `json:"score"`
	// Failed of its recent Jobs did, from at least so many Users. By chance Expected would have.
	Jobs     int     `json:"jobs"`
	Failed   int     `json:"failed"`
	Users    int     `json:"users"`
	Expected float64 `json:"expected"`
	// LastJob is the latest that failed.
	LastJob string    `json:"last_job"`
	LastAt  time.Time `json:"last_at"`
}

// Suspects keeps the scores.
type Suspects struct {
	Rates
	tallies map[string]*Tally
	listed  map[string]bool
	// changed is told of each node whose tally should be stored.
	changed func(node string)
}

// New returns one that knows of no job.
func New(changed func(node string)) *Suspects {
	return &Suspects{Rates: Rates{byKind: map[kind]*Rate{}}, tallies: map[string]*Tally{}, listed: map[string]bool{}, changed: changed}
}

// Take counts one attempt. A job that was cut short by a person or by Slurm says nothing of its nodes.
func (s *Suspects) Take(job cluster.EndedJob) {
	switch {
	case job.Failed():
		s.blame(job, s.observe(job))
	case job.UsedHardware() && (job.State == cluster.JobCompleted || job.State == cluster.JobTimeout):
		s.credit(job, s.observe(job))
	}
}

// blame takes a failed job, and the chance that it would have failed on good nodes.
func (s *Suspects) blame(job cluster.EndedJob, chance float64) {
	worst, second := 0.0, 0.0
	for _, node := range job.Nodes {
		score := s.tallies[node].score()
		worst, second = max(worst, score), max(second, min(worst, score))
	}
	for _, node := range job.Nodes {
		t, other := cmp.Or(s.tallies[node], &Tally{}), worst
		if t.score() == worst {
			other = second
		}
		// The worst of the job's other nodes may be why it failed, which takes blame off this one.
		p := either(chance, badNodeBreaks/(1+math.Exp(evenOdds-other)))
		t.raise(job.User, math.Log(either(p, badNodeBreaks)/p))
		t.Jobs++
		t.Failed++
		t.Expected += chance
		t.LastJob, t.LastAt = job.ID, job.End
		s.put(node, t)
	}
}

// either is the chance that one of two independent things happens.
func either(p, q float64) float64 { return p + q - p*q }

func (s *Suspects) credit(job cluster.EndedJob, chance float64) {
	for _, node := range job.Nodes {
		if t := s.tallies[node]; t != nil {
			t.lower(-math.Log(1 - badNodeBreaks))
			t.Jobs++
			t.Expected += chance
			s.put(node, t)
		}
	}
}

func (s *Suspects) put(node string, t *Tally) {
	score := t.score()
	if score == 0 {
		s.Forget(node)
		return
	}
	s.tallies[node] = t
	if listed := score >= threshold; listed != s.listed[node] || math.Abs(score-t.stored) >= saveStep {
		s.Restore(node, t)
		s.changed(node)
	}
}

// Restore takes back a stored tally, which may be nil.
func (s *Suspects) Restore(node string, t *Tally) {
	delete(s.tallies, node)
	delete(s.listed, node)
	if t.score() > 0 {
		s.tallies[node], t.stored = t, t.score()
	}
	if t.score() >= threshold {
		s.listed[node] = true
	}
}

// Tally returns what is to be stored of the node, or nil.
func (s *Suspects) Tally(node string) *Tally {
	if t := s.tallies[node]; t != nil && t.stored > 0 {
		return t
	}
	return nil
}

// Forget starts the node afresh.
func (s *Suspects) Forget(node string) {
	if s.Tally(node) != nil {
		s.changed(node)
	}
	s.Restore(node, nil)
}

// Expire forgets the nodes on which no job has failed for a long time.
func (s *Suspects) Expire(now time.Time) {
	var old []string
	for node, t := range s.tallies {
		if now.Sub(t.LastAt) > lasts {
			old = append(old, node)
		}
	}
	slices.Sort(old)
	for _, node := range old {
		s.Forget(node)
	}
}

// Has reports whether the node is a suspect.
func (s *Suspects) Has(node string) bool { return s.listed[node] }

// First returns the nodes with the suspects first, worst first, and the rest in their order.
func (s *Suspects) First(nodes []string) []string {
	score := func(node string) float64 {
		if s.listed[node] {
			return s.tallies[node].score()
		}
		return 0
	}
	return slices.SortedStableFunc(slices.Values(nodes), func(a, b string) int { return cmp.Compare(score(b), score(a)) })
}

// List returns the suspects, worst first.
func (s *Suspects) List() (all []Suspect) {
	tenths := func(x float64) float64 { return math.Round(10*x) / 10 }
	for _, node := range s.First(slices.Sorted(maps.Keys(s.listed))) {
		t := s.tallies[node]
		all = append(all, Suspect{
			Node: node, Score: tenths(t.score()), Jobs: t.Jobs, Failed: t.Failed, Users: len(t.Scores), Expected: tenths(t.Expected),
			LastJob: t.LastJob, LastAt: t.LastAt,
		})
	}
	return all
}
