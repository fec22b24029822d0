//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/test/lab"
	"github.com/nodemend/nodemend/test/site"
)

// rank is one of two that count in lockstep. Each step needs the other's, and rank 0 then writes the checkpoint.
const rank = `#!/bin/sh
cd "$(dirname "$0")"
run=${SLURM_RESTART_COUNT:-0} step=$1
echo "rank $SLURM_PROCID of run $run starts at step $step on $SLURMD_NODENAME" >>log
while :; do
	step=$((step + 1))
	touch "done.$run.$step.$SLURM_PROCID"
	until [ -e "done.$run.$step.$((1 - SLURM_PROCID))" ]; do sleep 0.1; done
	[ "$SLURM_PROCID" = 1 ] || { echo $step >next && mv next checkpoint; }
	sleep 0.2
done
`

// jobSite has the job of two ranks on its first two nodes, and a rival of higher priority in the queue.
type jobSite struct {
	*site.Site
	t               *testing.T
	dir, job, rival string
}

// newJobSite leaves it to the test to serve, and to start the job.
func newJobSite(t *testing.T, cluster lab.Options) *jobSite {
	t.Parallel()
	if lab.REST() && lab.Release(t) < "26.05" {
		t.Skip("slurmrestd cannot requeue")
	}
	s := &jobSite{t: t, dir: t.TempDir()} // which is removed after the jobs that write there have ended
	s.Site = site.New(t, site.Options{Transport: site.FakeSSH, Lab: cluster})
	s.write("rank", rank)
	s.write("checkpoint", "0")
	return s
}

func (s *jobSite) write(name, content string) {
	if err := os.WriteFile(filepath.Join(s.dir, name), []byte(content), 0o700); err != nil {
		s.t.Fatal(err)
	}
}

func (s *jobSite) read(name string) string {
	data, _ := os.ReadFile(filepath.Join(s.dir, name)) // it may not be written yet
	return strings.TrimSpace(string(data))
}

func (s *jobSite) submit(options ...string) string {
	return s.Slurm.Run(append([]string{"sbatch", "--parsable", "-o", filepath.Join(s.dir, "out.%j"), "--open-mode=append"}, options...)...)
}

func (s *jobSite) startJob(options ...string) {
	s.job = s.submit(append(options, "-N2", "--exclusive", "--wrap", fmt.Sprintf("srun %[1]s/rank $(cat %[1]s/checkpoint)", s.dir))...)
	site.Eventually(s.t, "the job has a checkpoint", func() bool { return s.read("checkpoint") != "0" })
	s.rival = s.submit("-N2", "--exclusive", "--wrap", "sleep 600")
	s.Slurm.Run("scontrol", "update", "JobId="+s.rival, "Priority=4294967000")
}

func (s *jobSite) show(job, fields string) string {
	return s.Slurm.Run("squeue", "-h", "-t", "all", "-j", job, "-O", fields)
}

func (s *jobSite) reservations() string {
	return s.Slurm.Run("scontrol", "-o", "show", "reservation")
}

// awaitResumed waits until the job has gone on from its checkpoint on the healthy nodes, and nothing is left of its restart.
func (s *jobSite) awaitResumed() {
	s.t.Helper()
	site.Eventually(s.t, "both ranks start again", func() bool { return strings.Count(s.read("log"), "of run 1 ") == 2 })
	resumedAt := s.read("checkpoint")
	site.Eventually(s.t, "the job gets further", func() bool { return s.read("checkpoint") != resumedAt })
	want(s.t, "ranks that started from nothing", strings.Count(s.read("log"), "starts at step 0 "), 2)
	site.Eventually(s.t, "its reservation is gone", func() bool { return !strings.Contains(s.reservations(), "nodemend-job-") })
	want(s.t, "the job", s.show(s.job, "State:|,RestartCnt:|,Reservation:|,NodeList:0"), "RUNNING|1|(null)|ccw-gpu-[2-3]")
	want(s.t, "the rival", s.Slurm.JobState(s.rival), "PENDING")
}

func TestAJobRestartsFromItsCheckpointAheadOfARival(t *testing.T) {
	s := newJobSite(t, lab.Options{Live: 3})
	s.Serve()
	s.startJob()
	loseGPU(s.Site)
	s.awaitResumed()
	wantText(t, s.show(s.job, "admin_comment:0"), "no fault of your program", "it starts again")
	if !lab.REST() {
		site.Eventually(t, "its output says why", func() bool { return strings.Contains(s.read("out."+s.job), "not because of your program") })
	}
}

func TestDoctorAdvisesThatJobRestartsKeepTheirOutput(t *testing.T) {
	if lab.REST() {
		t.Skip("only the backend cli reads JobFileAppend")
	}
	s := newJobSite(t, lab.Options{Live: 1, Conf: []string{"JobFileAppend=0"}})
	advice, _ := s.Try("doctor") // other checks fail, with no server running
	wantText(t, advice, "set JobFileAppend=1")
}

func TestAJobRestartsOnASpareFromTheSitesReservation(t *testing.T) {
	s := newJobSite(t, lab.Options{Live: 3})
	s.Slurm.Run("scontrol", "create", "reservation", "ReservationName=spares", "StartTime=now", "Duration=UNLIMITED", "Users=daemon", "Nodes="+lab.Node(3))
	s.EditPolicy("limits.yaml", "requeue: {spares: spares}")
	s.Serve()
	s.startJob()
	loseGPU(s.Site)
	s.awaitResumed()
	wantText(t, s.reservations(), "ReservationName=spares")
}

func TestAJobRestartsOnceItHasASpareOrGivesItsNodesUp(t *testing.T) {
	s := newJobSite(t, lab.Options{Live: 2})
	s.EditPolicy("limits.yaml", "requeue: {keep: 8s}")
	s.Serve()
	s.startJob()
	small := s.submit("-N1", "--exclusive", "--wrap", "sleep 600")
	s.Slurm.Run("scancel", s.rival)
	loseGPU(s.Site)
	site.Eventually(t, "the job waits in its reservation", func() bool { return strings.HasPrefix(s.show(s.job, "State:|,Reservation:0"), "PENDING|nodemend-job-") })
	want(t, "another job, while the good node is kept", s.Slurm.JobState(small), "PENDING")

	site.Eventually(t, "the good node is given up", func() bool { return !strings.Contains(s.reservations(), "nodemend-job-") })
	want(t, "the job", s.show(s.job, "State:|,RestartCnt:|,Reservation:0"), "PENDING|1|(null)")
	s.Slurm.Run("scancel", small)
	s.Slurm.Run("scontrol", "update", "NodeName="+node, "State=RESUME")
	site.Eventually(t, "it was not held", func() bool { return strings.Count(s.read("log"), "of run 1 ") == 2 })
}

func TestNoJobRestartsAgainstItsOwnersWord(t *testing.T) {
	s := newJobSite(t, lab.Options{Live: 3})
	s.Serve()
	s.startJob("--no-requeue")
	loseGPU(s.Site)
	s.Await(node, bus.Approval, "job "+s.job+" of root may hang", "--no-requeue")
	site.Eventually(t, "its owner is told", func() bool {
		return strings.Contains(s.show(s.job, "admin_comment:0"), "not restarted") && (lab.REST() || strings.Contains(s.read("out."+s.job), "not restarted"))
	})
	want(t, "the job", s.show(s.job, "State:|,RestartCnt:0"), "RUNNING|0")
}

// The jobs are two tasks of an array on one node. Each has one of its GPUs.
func TestOnlyTheJobRestartsThatHasTheFaultyGPU(t *testing.T) {
	s := newJobSite(t, lab.Options{Live: 2, GPUs: 2})
	s.Serve()
	array := s.submit("--array=1-2", "--gres=gpu:1", "--mem=10", "-x", peer, "--wrap", "sleep 600")
	site.Eventually(t, "both tasks run", func() bool { return s.Slurm.JobState(array) == "RUNNING\nRUNNING" })
	hit, spared := array+"_1", array+"_2"
	wantText(t, s.Slurm.Run("scontrol", "-d", "show", "job", hit), "IDX:0")
	logXid79(s.Site)
	s.Alertmanager.Fire(site.NewAlert("GPUXidError", node, "xid", "79", "gpu", "0"))

	site.Eventually(t, "the task on that GPU is requeued", func() bool { return s.show(hit, "State:|,RestartCnt:0") == "PENDING|1" })
	s.Await(node, bus.Replacing)
	want(t, "the task on the other GPU", s.show(spared, "State:|,RestartCnt:|,Reservation:0"), "RUNNING|0|(null)")
}

// Only backfill starts such a job.
func TestAHeterogeneousJobRestartsWhole(t *testing.T) {
	s := newJobSite(t, lab.Options{Live: 3, Conf: []string{"SchedulerParameters=batch_sched_delay=0,bf_interval=1"}})
	s.Serve()
	job := s.submit("-w", peer, "--exclusive", ":", "-N1", "--exclusive", "--wrap", "sleep 600")
	site.Eventually(t, "both components run", func() bool { return s.Slurm.JobState(job) == "RUNNING\nRUNNING" })
	loseGPU(s.Site)
	site.Eventually(t, "both run again", func() bool {
		return s.show(job, "State:|,RestartCnt:|,Reservation:0") == "RUNNING|1|(null)\nRUNNING|1|(null)"
	})
}

func TestACrashedJobRestartsIfItsOwnerAsked(t *testing.T) {
	s := newJobSite(t, lab.Options{Live: 2})
	s.Serve()
	job := s.submit("--exclusive", "--comment=nodemend:restart", "--wrap", `[ -n "$SLURM_RESTART_COUNT" ] && sleep 600`)
	site.Eventually(t, "the job has crashed", func() bool { return s.show(job, "State:|,NodeList:0") == "FAILED|"+node })
	loseGPU(s.Site)
	site.Eventually(t, "it runs again", func() bool { return s.show(job, "State:|,RestartCnt:|,NodeList:0") == "RUNNING|1|"+peer })
}

func TestACrashedJobRestartsThoughItWasStillLeavingItsNode(t *testing.T) {
	dir := t.TempDir()
	epilog, done := filepath.Join(dir, "epilog"), filepath.Join(dir, "done")
	if err := os.WriteFile(epilog, fmt.Appendf(nil, "#!/bin/sh\nwhile [ -d %s ] && [ ! -e %s ]; do /bin/sleep 0.1; done\n", dir, done), 0o700); err != nil {
		t.Fatal(err)
	}
	s := newJobSite(t, lab.Options{Live: 2, Conf: []string{"Epilog=" + epilog}})
	s.Serve()
	job := s.submit("--exclusive", "--comment=nodemend:restart", "--wrap", `[ -n "$SLURM_RESTART_COUNT" ] && sleep 600`)
	site.Eventually(t, "the job has crashed", func() bool { return s.show(job, "State:|,NodeList:0") == "COMPLETING|"+node })
	loseGPU(s.Site)
	s.Await(node, bus.Replacing)
	if err := os.WriteFile(done, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	site.Eventually(t, "it runs again", func() bool { return s.show(job, "State:|,RestartCnt:|,NodeList:0") == "RUNNING|1|"+peer })
}

// Slurm's shortest reservation lasts a minute.
func TestAJobRestartsThoughNodemendIsGoneWhenItsReservationEnds(t *testing.T) {
	s := newJobSite(t, lab.Options{Live: 2})
	s.EditPolicy("limits.yaml", "requeue: {keep: 1m}")
	s.Serve()
	s.startJob()
	s.Slurm.Run("scancel", s.rival)
	loseGPU(s.Site)
	site.Eventually(t, "the job waits in its reservation", func() bool { return strings.HasPrefix(s.show(s.job, "State:|,Reservation:0"), "PENDING|nodemend-job-") })
	s.Kill()
	lab.Eventually(t, 4*time.Minute, "the reservation is gone", func() bool { return !strings.Contains(s.reservations(), "nodemend-job-") })
	s.Slurm.Run("scontrol", "update", "NodeName="+node, "State=RESUME")
	if strings.Contains(s.reservations(), cluster.ReservationPrefix+node) {
		s.Slurm.Run("scontrol", "delete", "ReservationName="+cluster.ReservationPrefix+node)
	}
	site.Eventually(t, "it was not held", func() bool { return strings.Count(s.read("log"), "of run 1 ") == 2 })
}

// An scontrol in front of the real one kills nodemend just after each of the restart's writes.
func TestAJobRestartsOnceThoughNodemendIsKilledAtEachStep(t *testing.T) {
	if lab.REST() {
		t.Skip("the kills come from scontrol")
	}
	s := newJobSite(t, lab.Options{Live: 3})
	scontrol, err := exec.LookPath("scontrol")
	if err != nil {
		t.Fatal(err)
	}
	s.write("scontrol", fmt.Sprintf(`#!/bin/sh
%s "$@"
status=$?
case "$*" in
"create reservation ReservationName=nodemend-job-"*) step=keep ;;
notify*) step=notify ;;
requeue*) step=requeue ;;
*StartTime=now) step=hasten ;;
*ReservationName=) step=leave ;;
"delete ReservationName=nodemend-job-"*) step=delete ;;
*) exit $status ;;
esac
cd %s
grep -qx $step kills || { echo $step >>kills; kill -9 "$(cat pid)"; }
exit $status
`, scontrol, s.dir))
	s.write("kills", "")
	s.Env = append(s.Env, "PATH="+s.dir+":"+os.Getenv("PATH"))
	s.Serve()
	s.write("pid", fmt.Sprint(s.PID()))
	s.startJob()
	loseGPU(s.Site)
	for range 6 {
		site.Eventually(t, "nodemend is killed", func() bool { return !s.Running() })
		s.Spawn()
		s.write("pid", fmt.Sprint(s.PID()))
	}
	s.awaitResumed()
	want(t, "the steps", strings.Join(strings.Fields(s.read("kills")), " "), "keep notify requeue hasten leave delete")
}

// Slurm keeps no nodes for such a job when an operator requeues it.
func TestAnExpeditedJobRestartsAheadOfARival(t *testing.T) {
	if lab.Release(t) < "25.11" {
		t.Skip("expedited requeue came with Slurm 25.11")
	}
	s := newJobSite(t, lab.Options{Live: 3, Conf: []string{"SlurmctldParameters=enable_expedited_requeue"}})
	s.Serve()
	s.startJob("--requeue=expedite")
	loseGPU(s.Site)
	s.awaitResumed()
}
