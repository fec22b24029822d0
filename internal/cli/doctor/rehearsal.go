package doctor

import (
	"context"
	"slices"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/controller"
	"github.com/nodemend/nodemend/internal/controller/dispatch"
	"github.com/nodemend/nodemend/internal/core"
	"github.com/nodemend/nodemend/internal/sim"
	"github.com/nodemend/nodemend/internal/sim/runner"
	"github.com/nodemend/nodemend/internal/step"
)

const stepAdopt = "adopt"

// rehearsal runs a nodemend of its own, whose time stands still. Its calls reach no responder: a drain
// is only imagined, a check fails, and a remedy never ends, so that it keeps its room in the limits.
type rehearsal struct {
	runner *runner.Runner
	now    time.Time
	slurm  *sim.Overlay
	// obstacle says why a step could never run as things are set up, or gives "".
	obstacle func(name string) string
	// order, incidents, steps and underWay go by the incidents' ids.
	order     []string
	incidents map[string]bus.Incident
	steps     map[string][]string
	underWay  map[string]bool
}

func newRehearsal(snapshot cluster.Snapshot, obstacle func(name string) string) *rehearsal {
	nodes := map[string]cluster.Node{}
	for _, n := range snapshot.Nodes {
		nodes[n.Name] = n
	}
	return &rehearsal{
		now: time.Now(), obstacle: obstacle, incidents: map[string]bus.Incident{}, steps: map[string][]string{}, underWay: map[string]bool{},
		slurm: sim.NewOverlay(func(name string) (cluster.Node, bool) {
			n, known := nodes[name]
			return n, known
		}),
	}
}

func (r *rehearsal) play(ctx context.Context, c *core.Core, inputs []core.Input) error {
	r.runner = runner.New(ctx, runner.Options{Clock: runner.NewClock(r.now), Limits: dispatch.Limits{MaxBatch: 1}, Execute: r.execute, Turned: r.turned})
	r.runner.Restart(c, nil)
	r.runner.Turn(inputs...)
	r.runner.RunUntil(r.now)
	return r.runner.Err()
}

func (r *rehearsal) turned(turn controller.Turn) {
	for _, record := range turn.Records {
		if _, known := r.incidents[record.ID]; !known {
			r.order = append(r.order, record.ID)
		}
		r.incidents[record.ID] = record.Incident
	}
}

func (r *rehearsal) execute(job *dispatch.Job) {
	call := job.Request()
	if !r.slurm.Runs(call.Step) {
		if result, ends := r.assume(call); ends {
			r.runner.Finish(job, []step.Result{result})
		}
		return
	}
	results := r.slurm.Run(job.Context(), job.Calls(r.now, nil))
	switch _, adopts := call.With[step.Adopting]; {
	case results[0].Verdict != step.Pass:
	case call.Step == step.Undrain:
		r.note(call.Incident.ID, step.Undrain)
	case adopts:
		r.note(call.Incident.ID, stepAdopt)
	default:
		r.note(call.Incident.ID, step.Drain)
	}
	r.runner.Finish(job, results)
}

func (r *rehearsal) assume(call *step.Request) (_ step.Result, ends bool) {
	id := call.Incident.ID
	switch call.Step {
	case step.Jobs:
		if node, _ := r.slurm.Node(call.Node); node.Busy {
			return step.Resultf(step.Fail, "its jobs"), true
		}
		return step.Result{Verdict: step.Pass}, true
	case step.Identity, step.Reserve, step.Unreserve, step.KeepAwake, step.NoteJobs, step.HitJobs:
		return step.Result{Verdict: step.Pass}, true
	}
	if why := r.obstacle(call.Step); why != "" {
		return step.Impossible("%s", why), true
	}
	r.note(id, call.Step)
	// A bisection goes on to blame one node, which only the real test can.
	if call.Action || call.Step == step.NCCLBisect {
		r.underWay[id] = true
		return step.Result{}, false
	}
	return step.Resultf(step.Fail, "the preview takes it to fail"), true
}

func (r *rehearsal) note(id, name string) {
	if !slices.Contains(r.steps[id], name) {
		r.steps[id] = append(r.steps[id], name)
	}
}

func (r *rehearsal) plans() []Plan {
	plans := make([]Plan, len(r.order))
	for i, id := range r.order {
		plans[i] = planOf(r.incidents[id])
		plans[i].Steps = append(plans[i].Steps, r.steps[id]...)
		if r.underWay[id] {
			plans[i].Reason = ""
		}
	}
	return plans
}
