package slurm

import (
	"slices"
	"testing"
)

func TestOnlyAReservationLikeOursCountsAsOurs(t *testing.T) {
	m, err := parseMaintenance([]byte(
		reservationRecord("nodemend-a1", "a1", "MAINT,IGNORE_JOBS,SPEC_NODES", "ACTIVE") +
			reservationRecord("nodemend-gone", "(null)", "MAINT,IGNORE_JOBS", "ACTIVE") +
			reservationRecord("nodemend-upgrade", "a2", "MAINT,IGNORE_JOBS", "ACTIVE") +
			reservationRecord("nodemend-a3", "a[3-4]", "MAINT,IGNORE_JOBS", "ACTIVE") +
			reservationRecord("nodemend-a5", "a5", "SPEC_NODES", "ACTIVE") +
			reservationRecord("nodemend-licences", "(null)", "MAINT", "ACTIVE")))
	if err != nil || !slices.Equal(m.own, []string{"a1", "gone"}) {
		t.Fatalf("ours are %v: %v", m.own, err)
	}
	for name, want := range map[string]bool{"a1": false, "a2": true, "a3": true, "a4": true, "a5": false} {
		if m.covers(name) != want {
			t.Errorf("%s is in somebody's maintenance: %t", name, !want)
		}
	}
}
