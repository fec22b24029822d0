package simulation

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

// allowance is a breach of a rule that the oracle forgives. It forgives in no other way.
type allowance struct {
	name string
	// ceiling is the most uses in 1,000 seeds. A bug that hides in an allowance shows as more.
	ceiling int
}

var (
	lookToWrite     = allowance{"a change between the look and the write", 140}
	jobInGap        = allowance{"a job starts before a lost drain is put back", 10}
	reservationLost = allowance{"a reboot starts just after a crash of slurmctld has lost its reservation", 30}
	resumeMissed    = allowance{"a resume is taken for the doing of Slurm or the cloud", 90}
	resumeInReboot  = allowance{"a resume is taken for the doing of a reboot", 40}
	resumeOnPod     = allowance{"a resume is taken for the doing of a pod or its operator", 25}
	drainUnstored   = allowance{"a drain is ended before nodemend has stored it", 40}
	unseenCycle     = allowance{"a power cycle between two polls is taken for a resume", 30}
	alertAtResume   = allowance{"an alert from just before a resume is taken for a later one", 70}
	endBeforeStart  = allowance{"an alert's start comes after its end", 40}
	alertWhileAway  = allowance{"an alert is dropped while its node is absent", 80}
	observedLatch   = allowance{"a latched fault that is only observed ends with its alert", 75}
	staleCount      = allowance{"min_available counts a node that has gone since the last poll", 10}
	clockBehind     = allowance{"a clock that went back unseen makes an alert look new or a wait longer", 25}
	downtimeUnknown = allowance{"downtime that a standby cannot measure makes a wait longer", 25}
	clockAhead      = allowance{"a clock that went ahead unseen takes up to a minute off a window, or makes an alert that fires again within it look old", 10}
	senderBehind    = allowance{"a clock that is ahead of the sender's makes a late alert look older than the reboot that set it off", 5}
	lostRecords     = allowance{"nodemend goes on without the records that a damaged store has lost", 450}

	allowances = []allowance{
		lookToWrite, jobInGap, reservationLost, resumeMissed, resumeInReboot, resumeOnPod, drainUnstored, unseenCycle,
		alertAtResume, endBeforeStart, alertWhileAway, observedLatch, staleCount, clockBehind, clockAhead, downtimeUnknown, senderBehind, lostRecords,
	}
)

func (a allowance) String() string { return "allowance: " + a.name }

// allows counts a use of the allowance if it applies. Ask only once the rule has failed to hold.
func (r *run) allows(a allowance, node string, applies bool) bool {
	if applies {
		r.met.add(a.String())
		r.note(node, "%s", a)
	}
	return applies
}

func judgeCeilings(t *testing.T, met tally) {
	for _, a := range allowances {
		if used, most := met[a.String()], a.ceiling*int(*seeds)/enoughSeeds; used > most {
			t.Errorf("%s is used %d times in %d seeds, and its ceiling is %d", a, used, *seeds, most)
		}
	}
}

func TestTheManualListsEachAllowanceWithItsCeiling(t *testing.T) {
	manual, err := os.ReadFile("../../docs/reference/simulation.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, a := range allowances {
		row := fmt.Sprintf("| %s | %d |", a.name, a.ceiling)
		if !strings.Contains(strings.ToLower(string(manual)), strings.ToLower(row)) {
			t.Errorf("docs/reference/simulation.md has no row that starts %s", row)
		}
	}
}
