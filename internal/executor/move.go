package executor

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/internal/step/hardware"
	"github.com/nodemend/nodemend/internal/step/provider"
)

type moveStage string

const (
	stageDown moveStage = "down"
	stageUp   moveStage = "up"
	stageBack moveStage = "back"
)

// moveMemo is committed between the stages, so a crash never takes down a VM that has started again.
type moveMemo struct {
	// Provider is set in a cluster that has several.
	Provider string    `json:"provider,omitempty"`
	Method   string    `json:"method,omitempty"`
	Stage    moveStage `json:"stage,omitempty"`
	// Since is when the stage first ran; zero after a timeout, so that a retry has its full time.
	Since       time.Time       `json:"since,omitzero"`
	SlurmdStart time.Time       `json:"slurmd_start,omitzero"`
	Asked       bool            `json:"asked,omitempty"`
	Cloud       json.RawMessage `json:"cloud,omitempty"`
	// OldHostSince is when the VM, once back, first named the host that it was to leave.
	OldHostSince time.Time `json:"old_host_since,omitzero"`
}

// mover is one call of the step. A node that Slurm does not list has no name: some releases hide a
// cloud node that is powered down.
type mover struct {
	*Executor
	Call
	// Move is that of the node's provider.
	Move provider.Move
	memo moveMemo
	node cluster.Node
}

// move passes when the node is back on another host, and fails when it is back on the same one.
// Its progress is Maybe until the VM is starting, so that a pause holds back each request.
func (e *Executor) move(ctx context.Context, call Call) step.Result {
	memo, err := step.Recall[moveMemo](call.Request)
	if err != nil {
		return step.Impossible("%v", err).WithProgress(call.Progress)
	}
	nodes, err := e.Slurm.Inspect(ctx, []string{call.Node})
	if err != nil {
		return step.SlurmFailed(err).WithProgress(call.Progress)
	}
	m := &mover{e, call, e.Move, memo, nodes[call.Node]}
	if e.Router != nil {
		var refusal *step.Result
		if memo.Provider, m.Move, refusal = e.Router.MoveOf(ctx, call.Node, memo.Provider); refusal != nil {
			return refusal.WithProgress(call.Progress)
		}
	}
	if m.Move.Ask != nil && memo.Stage == "" {
		m.memo.Provider = memo.Provider
		return m.ask(ctx)
	}
	if m.memo.Since.IsZero() {
		m.memo.Since = call.Now
	}
	r := m.run(ctx)
	if r.Verdict == step.Again && call.Now.Sub(m.memo.Since) >= m.Move.Timeout && !m.memo.Since.IsZero() {
		r = step.Impossible("after %s it is still %s: Slurm shows %s", text.Duration(m.Move.Timeout), m.awaited(), m.shown()).WithProgress(r.Progress)
	}
	if r.Permanent {
		m.memo.Since, m.memo.Asked, m.memo.Cloud = time.Time{}, false, nil
	}
	m.memo.Provider = memo.Provider
	r.Memo = step.Memo(m.memo)
	return r
}

// ask is the whole move where the provider does the rest. The case watches for the return, which can take weeks.
func (m *mover) ask(ctx context.Context) step.Result {
	if refusal := m.refusal(ctx); refusal != nil {
		return refusal.WithProgress(m.Progress)
	}
	if m.withdrawn() {
		return notStarted(m.Call)
	}
	req := m.Request
	req.Memo = m.memo.Cloud
	r := m.Move.Ask(ctx, req)
	if r.Memo != nil {
		m.memo.Cloud = r.Memo
		r.Memo = step.Memo(m.memo)
	}
	return r
}

// startVM is for a provider with Ask that has left the VM stopped.
func (e *Executor) startVM(ctx context.Context, req step.Request) step.Result {
	move := e.Move
	if e.Router != nil {
		var refusal *step.Result
		if _, move, refusal = e.Router.MoveOf(ctx, req.Node, ""); refusal != nil {
			return refusal.WithProgress(req.Progress)
		}
	}
	if move.Start == nil {
		return step.Impossible("no cloud is configured any more").WithProgress(req.Progress)
	}
	return move.Start(ctx, req)
}

func (m *mover) run(ctx context.Context) step.Result {
	switch {
	case m.memo.Stage == "":
		return m.prepare()
	case m.memo.Stage == stageBack:
		return m.back(ctx)
	case m.memo.Method == provider.MoveByAPI && m.Move.Deallocate == nil:
		return step.Impossible("no cloud is configured any more").WithProgress(m.Progress)
	case m.memo.Stage == stageDown:
		return m.down(ctx)
	}
	return m.up(ctx)
}

func (m *mover) prepare() step.Result {
	method := provider.MoveByAPI
	switch {
	case m.Move.Method == provider.MoveNever:
		return step.Impossible("%s is now never", m.Move.Key)
	case m.Move.ThroughSlurm(m.node.Cloud || m.isOff()):
		method = provider.MoveBySlurm
	}
	m.memo = moveMemo{Method: method, Stage: stageDown, SlurmdStart: m.node.SlurmdStart}
	return step.Result{Verdict: step.Again}
}

func (m *mover) down(ctx context.Context) step.Result {
	if refusal := m.refusal(ctx); refusal != nil {
		return refusal.WithProgress(m.Progress)
	}
	// The name may be a sound machine's by now, and only the API would refuse that.
	if read := m.identity(ctx); read != nil && read.PhysicalHost != m.Incident.Identity.PhysicalHost {
		return m.verdict(read)
	} else if read == nil && (m.node.PoweringUp || (!m.isOff() && !m.node.SlurmdStart.Equal(m.memo.SlurmdStart))) {
		return m.pending(m.Progress)
	}
	if m.withdrawn() {
		return notStarted(m.Call)
	}
	switch {
	case m.memo.Method == provider.MoveByAPI:
		return m.throughCloud(ctx, m.Move.Deallocate, stageUp, step.Maybe)
	case m.isPoweredDown():
		return m.advance(stageUp, step.Maybe, step.Result{Summary: "it is powered down", Evidence: m.seen()})
	case m.memo.Asked || m.node.Off:
		return m.pending(step.Maybe)
	}
	return m.throughSlurm(m.Slurm.PowerDown(ctx, m.Node))
}

func (m *mover) up(ctx context.Context) step.Result {
	switch {
	case m.node.TakenBySomeone() || m.node.Maintenance:
		return stale(m.node, true).WithProgress(step.Maybe)
	case m.withdrawn():
		return notStarted(m.Call)
	case m.memo.Method == provider.MoveByAPI:
		return m.throughCloud(ctx, m.Move.Start, stageBack, step.Done)
	case !m.isPoweredDown():
		return m.advance(stageBack, step.Done, step.Result{Summary: "it is powering up", Evidence: m.seen()})
	case m.memo.Asked:
		return m.pending(step.Maybe)
	}
	return m.throughSlurm(m.Slurm.PowerUp(ctx, m.Node))
}

func (m *mover) back(ctx context.Context) step.Result {
	if m.isOff() || m.node.NotResponding || m.node.SlurmdStart.Equal(m.memo.SlurmdStart) {
		return m.pending(step.Done)
	}
	if read := m.identity(ctx); read != nil && !m.hostNameMayChange(*read) {
		return m.verdict(read)
	}
	return m.pending(step.Done)
}

// hostNameMayChange gives a VM that names its old host time to learn its new one, unless a GPU shows that it has stayed.
func (m *mover) hostNameMayChange(read bus.Identity) bool {
	if was := m.Incident.Identity; read.PhysicalHost != was.PhysicalHost || hardware.SharesGPU(was, read) {
		return false
	}
	if m.memo.OldHostSince.IsZero() {
		m.memo.OldHostSince = m.Now
	}
	return m.Now.Sub(m.memo.OldHostSince) < m.Checks.BootSettle
}

// refusal is guard for a node that may be off. Power saving may have taken its drain by then.
func (m *mover) refusal(ctx context.Context) *step.Result {
	switch {
	case !m.isOff():
		return m.guard(ctx, m.Call)
	case m.node.TakenBySomeone() || m.node.Maintenance:
		return new(stale(m.node, true))
	}
	return nil
}

// identity is nil unless the node answers and names its host.
func (m *mover) identity(ctx context.Context) *bus.Identity {
	if m.isOff() {
		return nil
	}
	r := m.Steps[step.Identity](ctx, step.Request{
		ID: m.ID + "/identity", Step: step.Identity, With: step.IdentityAlone(), Node: m.Node,
		Now: m.Now, StartedAt: m.Now, Checks: m.Checks,
	})
	if r.Identity == nil || r.Identity.PhysicalHost == "" || hardware.HostNameIsStale(m.Incident.Identity, *r.Identity) {
		return nil
	}
	return r.Identity
}

func (m *mover) verdict(read *bus.Identity) step.Result {
	r := step.Resultf(step.Pass, "the node is on the host %s", read.PhysicalHost)
	if read.PhysicalHost == m.Incident.Identity.PhysicalHost {
		r = step.Resultf(step.Fail, "the node has come back on the same host, %s", read.PhysicalHost)
	}
	r.Identity, r.Evidence = read, m.seen()
	return r
}

func (m *mover) throughCloud(ctx context.Context, run step.Func, next moveStage, once step.Progress) step.Result {
	req := m.Request
	req.Memo, req.StartedAt = m.memo.Cloud, m.memo.Since
	r := run(ctx, req)
	if r.Memo != nil {
		m.memo.Cloud = r.Memo
	}
	switch r.Verdict {
	case step.Pass:
		return m.advance(next, once, r)
	case step.Fail:
		r.Verdict, r.Permanent = step.Unknown, true
	}
	if r.Progress != step.NotYet || m.Progress != step.NotYet {
		r.Progress = step.Maybe
	}
	return r
}

func (m *mover) throughSlurm(command string, err error) step.Result {
	w := write{command, err}
	if err != nil {
		r := w.failed()
		r.Evidence = w.evidence()
		if m.Progress != step.NotYet {
			r.Progress = step.Maybe
		}
		return r
	}
	m.memo.Asked = true
	r := m.pending(step.Maybe)
	r.Evidence = w.evidence()
	return r
}

func (m *mover) advance(next moveStage, progress step.Progress, r step.Result) step.Result {
	m.memo = moveMemo{Method: m.memo.Method, Stage: next, SlurmdStart: m.memo.SlurmdStart}
	return step.Result{Verdict: step.Again, Summary: r.Summary, Evidence: r.Evidence, Progress: progress}
}

func (m *mover) pending(progress step.Progress) step.Result {
	after := min(max(m.Now.Sub(m.memo.Since)/4, time.Second), time.Minute)
	return step.Result{Verdict: step.Again, Summary: "it is " + m.awaited(), Progress: progress, After: after, OnPoll: true}
}

func (m *mover) awaited() string {
	switch m.memo.Stage {
	case stageDown:
		return "on its way off its host"
	case stageUp:
		return "waiting to be started"
	}
	return "on its way back: its slurmd and the transport must both answer, and it must name the host that it is on"
}

func (m *mover) isOff() bool { return m.node.Name == "" || m.node.Off }

func (m *mover) isPoweredDown() bool { return m.node.Name == "" || m.node.PoweredDown }

func (m *mover) shown() string {
	if m.node.Name == "" {
		return "no such node"
	}
	return m.node.String()
}

func (m *mover) seen() []bus.Evidence {
	return []bus.Evidence{{Command: fmt.Sprintf("look at %s in Slurm", m.Node), Output: m.shown()}}
}
