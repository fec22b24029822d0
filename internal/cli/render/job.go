package render

import (
	"cmp"
	"fmt"
	"io"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/controller/view"
	"github.com/nodemend/nodemend/internal/lib/text"
)

// Job tells what happened to the job with that id. Unless full is set, long evidence is cut.
func Job(w io.Writer, id string, a view.JobAccount, full bool) {
	if len(a.Recoveries)+len(a.Incidents) == 0 {
		printf(w, "nodemend has no record of job %s: it has not restarted it, and has not seen it on a faulty node.\n"+
			"If the job hangs or has just failed, check its nodes: nodemend check --job %[1]s\n", id)
		return
	}
	for n, r := range a.Recoveries {
		if n > 0 {
			printf(w, "\n")
		}
		recovery(w, r, full)
	}
	if len(a.Incidents) > 0 && len(a.Recoveries) > 0 {
		printf(w, "\n")
	}
	if len(a.Incidents) > 0 {
		printf(w, "These incidents found job %s on their node, and have not restarted it:\n", id)
	}
	for _, i := range a.Incidents {
		printf(w, "  %s: %s (incident %s, opened %s)\n    Now:  %s: %s.\n", i.Target(), i.Issue, i.ID, text.Time(i.OpenedAt), i.State, i.Reason)
		if i.Next != "" {
			printf(w, "    Next: %s\n", i.Next)
		}
	}
	if a.LeftOut > 0 {
		printf(w, "\n%d older ones are left out. Name some tasks of the array to see them.\n", a.LeftOut)
	}
}

func recovery(w io.Writer, r view.RecoveryAccount, full bool) {
	printf(w, "Job %s of %s, run %d: its node %s had %s (incident %s%s)\n", r.Job, r.User, r.Attempt+1, r.Node, r.Issue, r.Incident, observedNote(r.Observed))
	switch {
	case r.Observed:
		verdict(w, "observed", r.Reason, r.Next)
	case r.State == bus.JobRunning: // nodemend follows it no further, so it may have ended long ago
		printf(w, "Done: the job was restarted. For its state now, ask squeue or sacct.\n\n")
	default:
		verdict(w, string(r.State), r.Reason, r.Next)
	}
	size := text.Count(r.NodeCount, "node")
	if r.GPUs > 0 {
		size += ", " + text.Count(r.GPUs, "GPU")
	}
	fact(w, "ran on", fmt.Sprintf("%s (%s)", r.Nodes, size))
	fact(w, "hit at", text.Time(r.HitAt))
	if !r.RanAgainAt.IsZero() {
		// Slurm gives the start in whole seconds, so the fault's time is cut alike.
		later := max(0, r.RanAgainAt.Unix()-r.HitAt.Unix())
		fact(w, "ran again", fmt.Sprintf("%s, %s later, on %s", text.Time(r.RanAgainAt), seconds(float64(later)), cmp.Or(r.NewNodes, "other nodes")))
	}
	timeline(w, r.Timeline, full)
	if r.State != bus.JobRunning {
		printf(w, "\nFor the node: nodemend explain %s\n", r.Incident)
	}
}
