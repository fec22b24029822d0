package feed

import (
	"testing"
	"time"

	"github.com/nodemend/nodemend/bus"
)

func TestAJobsRecoveryIsTold(t *testing.T) {
	withRig(t, formatOf(t, ""), func(t *testing.T, r *rig) {
		for _, job := range []string{"7", "8_1"} {
			var previous bus.Recovery
			for _, state := range []bus.RecoveryState{bus.JobRestarting, bus.JobRestarting, bus.JobQueued, bus.JobRunning} {
				now := bus.Recovery{Job: job, User: "ada", Node: "gpu-2", Issue: "XID79", State: state, Reason: "it is " + string(state)}
				r.NoteJob(previous, bus.JobChange{Recovery: now})
				previous = now
			}
		}
		const want = `Restarting a job: job 7, job 8_1 (2 in all), XID79
    job 7: ada's job had the faulty node gpu-2; it is restarting
Job runs again: job 7, job 8_1 (2 in all), XID79
    job 7: ada's job had the faulty node gpu-2; it is running`
		if got, _ := r.after(time.Minute); len(got) != 1 || got[0] != want {
			t.Errorf("got %q; want %q", got, want)
		}
	})
}
