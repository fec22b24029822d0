package report

import (
	"cmp"
	"slices"
)

// Tally is a number of faults, and the capacity that was lost.
type Tally struct {
	Faults int `json:"faults"`
	// Observed is how many of the faults nodemend only watched.
	Observed  int     `json:"observed"`
	NodeHours float64 `json:"node_hours"`
	// GPUHours leaves out the node-hours in UnknownGPUs, and is nil if those are all.
	GPUHours    *float64 `json:"gpu_hours"`
	UnknownGPUs float64  `json:"node_hours_with_unknown_gpus"`
}

// Issue is the tally of one issue. One with hours and no faults began before the period, or names a
// test or planned work.
type Issue struct {
	Issue   string `json:"issue"`
	Planned bool   `json:"planned,omitempty"`
	Tally
}

func (t *Tally) addFault(observed bool) {
	t.Faults++
	if observed {
		t.Observed++
	}
}

func (t *Tally) addLoss(l loss) {
	t.NodeHours += l.length.Hours()
	if l.gpus == 0 {
		t.UnknownGPUs += l.length.Hours()
		return
	}
	if t.GPUHours == nil {
		t.GPUHours = new(0.0)
	}
	*t.GPUHours += l.length.Hours() * float64(l.gpus)
}

// settled sets GPUHours to 0 if nothing was lost, since nil means a loss of unknown size.
func (t Tally) settled() Tally {
	if t.NodeHours == 0 {
		t.GPUHours = new(0.0)
	}
	return t
}

// tallyBy sorts the period's faults and losses by a key. keyOf gives false for one that is left out.
func tallyBy[K comparable](incidents []incident, losses []loss, p Period, keyOf func(i incident, issue string) (K, bool)) map[K]Tally {
	tallies := map[K]Tally{}
	for _, i := range incidents {
		for _, f := range i.faults {
			if key, counts := keyOf(i, f.issue); counts && p.contains(f.heardAt) {
				t := tallies[key]
				t.addFault(i.Observed)
				tallies[key] = t
			}
		}
	}
	for _, l := range losses {
		if key, counts := keyOf(l.of, l.of.Issue); counts {
			t := tallies[key]
			t.addLoss(l)
			tallies[key] = t
		}
	}
	return tallies
}

func tallyAll(incidents []incident, losses []loss, p Period) Tally {
	return tallyBy(incidents, losses, p, func(incident, string) (string, bool) { return "", true })[""].settled()
}

// tallyIssues puts the issue first that has cost the most hours.
func tallyIssues(incidents []incident, losses []loss, p Period) []Issue {
	type key struct {
		issue   string
		planned bool
	}
	keyOf := func(i incident, issue string) (key, bool) { return key{issue, i.isPlanned(issue)}, true }
	issues := []Issue{}
	for k, tally := range tallyBy(incidents, losses, p, keyOf) {
		issues = append(issues, Issue{k.issue, k.planned, tally.settled()})
	}
	slices.SortFunc(issues, func(a, b Issue) int {
		return cmp.Or(cmp.Compare(b.NodeHours, a.NodeHours), cmp.Compare(b.Faults, a.Faults), cmp.Compare(a.Issue, b.Issue))
	})
	return issues
}
