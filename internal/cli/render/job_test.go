package render

import (
	"strings"
	"testing"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/controller/report"
	"github.com/nodemend/nodemend/internal/controller/view"
)

func TestAJobsStory(t *testing.T) {
	at := reportedDay.Since
	var out strings.Builder
	Job(&out, "7", view.JobAccount{
		Recoveries: []view.RecoveryAccount{{
			Recovery: bus.Recovery{
				Job: "7", User: "ada", Nodes: "gpu-[1-2]", NodeCount: 2, GPUs: 16, NewNodes: "gpu-[1,3]", Node: "gpu-2", Issue: "XID79", Incident: "20260105-1",
				State: bus.JobRunning, Reason: "the job runs again", HitAt: at.Add(900 * time.Millisecond), RanAgainAt: at.Add(3 * time.Second),
			},
			Timeline: []bus.Entry{{At: at, Revision: "abc", Kind: bus.KindState, Verdict: "restarting", Text: "the job is being requeued"}},
		}},
		Incidents: []bus.Incident{{ID: "20260105-2", Node: "gpu-3", Issue: "thermal", OpenedAt: at, State: bus.Waiting, Reason: "1 job runs", Next: "a reboot"}},
	}, false)
	const want = `Job 7 of ada, run 1: its node gpu-2 had XID79 (incident 20260105-1)
Done: the job was restarted. For its state now, ask squeue or sacct.

  ran on         gpu-[1-2] (2 nodes, 16 GPUs)
  hit at         2026-01-05 00:00:00 UTC
  ran again      2026-01-05 00:00:03 UTC, 3s later, on gpu-[1,3]

2026-01-05, times in UTC, policy abc
  00:00:00  state     restarting: the job is being requeued

These incidents found job 7 on their node, and have not restarted it:
  gpu-3: thermal (incident 20260105-2, opened 2026-01-05 00:00:00 UTC)
    Now:  waiting: 1 job runs.
    Next: a reboot
`
	if out.String() != want {
		t.Errorf("got:\n%s\nwant:\n%s", out.String(), want)
	}
}

func TestAReportTellsOfJobs(t *testing.T) {
	got := shownReport(report.Report{Figures: report.Figures{Jobs: report.Jobs{
		Hit: 3, Observed: 1, Restarted: 1, TimeToRunAgain: report.Spread{Count: 1, Median: new(4.0), P90: new(4.0), Longest: new(4.0)},
		Lost: report.JobHours{NodeHours: 0.5, GPUHours: 4}, AtRisk: report.JobHours{NodeHours: 2, GPUHours: 16},
	}}})
	const want = `
Jobs hit: 3, of which 1 only observed. Restarted by nodemend: 1.
Time to run again: median 4s, 90% within 4s, longest 4s (1 job).
Lost by whole jobs: 4.0 GPU-hours, 0.5 node-hours.
At risk, in jobs that were not requeued: 16.0 GPU-hours, 2.0 node-hours.
`
	if !strings.Contains(got, want) {
		t.Errorf("got:\n%s\nwant in it:%s", got, want)
	}
}
