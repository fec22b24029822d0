package executor

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/step"
)

// The built-in reboot methods. Any other is the name of a provider or of a site's command.
const (
	RebootBySlurm = "slurm"
	RebootByNode  = "node"
	// RebootByKubernetes gives way to a site's command of the same name, as a provider does.
	RebootByKubernetes = "kubernetes"
)

// maxMemoAge is how old a memo may be when the reboot is asked for. One that has waited out an outage of the
// store would leave the reboot none of its timeout, and may name an earlier boot.
// A shorter wait only moves the start of the timeout.
const maxMemoAge = 2 * time.Minute

// rebootMemo is committed before the reboot is asked for. It is all that is needed to tell, after a
// crash, whether one has happened.
type rebootMemo struct {
	RequestedAt time.Time `json:"requested_at,omitzero"`
	// These are of the boot before the first request. The times are Slurm's.
	BootID      string    `json:"boot_id,omitempty"`
	BootTime    time.Time `json:"boot_time,omitzero"`
	SlurmdStart time.Time `json:"slurmd_start,omitzero"`
	ReasonAt    time.Time `json:"reason_at,omitzero"`
	// Unreachable is why the transport gave no boot id.
	Unreachable string `json:"unreachable,omitempty"`

	// Method is the one that took the request, or the first to try. Unsure: it could not say if it had worked.
	Method int  `json:"method,omitempty"`
	Unsure bool `json:"unsure,omitempty"`
	// Stage is the memo of the method StagedBy, while its restart takes more calls.
	Stage    json.RawMessage `json:"stage,omitempty"`
	StagedBy string          `json:"staged_by,omitempty"`
	// Repeat is set from the second request on. Ignored counts the requests after which the node stayed up.
	Repeat  bool `json:"repeat,omitempty"`
	Ignored int  `json:"ignored,omitempty"`
	// Hung: the node went down and stayed away, so only a method that reaches a dead node can help.
	Hung bool `json:"hung,omitempty"`
	// Unwatched lasts from a request to the first look after it.
	Unwatched bool `json:"unwatched,omitempty"`
	// UnclearSince is when Slurm had stopped waiting for the boot, and did not yet show if it hears the node.
	UnclearSince time.Time `json:"unclear_since,omitzero"`
}

// rebooter is one call of the reboot step, or of a command that is a reboot method.
type rebooter struct {
	*Executor
	Call
	methods []string
	memo    rebootMemo
	node    cluster.Node
	// bootID is the transport's answer in this call, if it was asked and gave one.
	bootID string
}

func (e *Executor) reboot(ctx context.Context, call Call) step.Result {
	memo, err := step.Recall[rebootMemo](call.Request)
	if err != nil {
		return step.Impossible("%v", err).WithProgress(call.Progress)
	}
	r := &rebooter{Executor: e, Call: call, methods: e.RebootMethods, memo: memo}
	if memo.Stage != nil && call.Progress != step.NotYet {
		return r.finishStages(ctx)
	}
	nodes, err := e.Slurm.Inspect(ctx, []string{call.Node})
	if err != nil {
		return step.SlurmFailed(err).WithProgress(call.Progress)
	}
	r.node = nodes[call.Node]
	if call.Reboots {
		r.methods = []string{call.Step}
	}
	switch {
	case memo.RequestedAt.IsZero():
		return r.noteBoot(ctx)
	case call.Progress != step.NotYet:
		return r.watchFirst(ctx)
	case memo.Repeat:
		return r.askAgain(ctx)
	case r.waited() > maxMemoAge:
		return r.noteBoot(ctx)
	}
	return r.ask(ctx)
}

func (r *rebooter) waited() time.Duration { return r.Now.Sub(r.memo.RequestedAt) }

func (r *rebooter) noteBoot(ctx context.Context) step.Result {
	memo := rebootMemo{
		Method: r.memo.Method, RequestedAt: r.Now, Unwatched: true,
		BootTime: r.node.BootTime, SlurmdStart: r.node.SlurmdStart, ReasonAt: r.node.ReasonAt,
	}
	if r.Transport != nil {
		var err error
		if memo.BootID, err = r.Transport.BootID(ctx, r.Node); err != nil {
			memo.Unreachable = text.Line(err.Error(), 200)
		}
	}
	return step.Result{Verdict: step.Again, Memo: step.Memo(memo)}
}

// askAgain looks once more first, since an earlier request may have taken effect after all.
func (r *rebooter) askAgain(ctx context.Context) step.Result {
	r.readBootID(ctx)
	switch {
	case r.newBootID() || r.slurmSawBoot():
		r.memo.Stage = nil
		result := r.pending(step.Done, "the node has booted after all")
		result.Memo = step.Memo(r.memo)
		return result
	case r.waited() > maxMemoAge:
		r.memo.RequestedAt, r.memo.Stage = r.Now, nil
		return step.Result{Verdict: step.Again, Memo: step.Memo(r.memo)}
	}
	return r.ask(ctx)
}

// methodsLeft lists the places of the methods to try, in order. After the first request that was
// ignored, the earlier methods get a second chance if no later one can take it.
func (r *rebooter) methodsLeft() []int {
	var places []int
	for i := r.memo.Method; i < len(r.methods); i++ {
		places = append(places, i)
	}
	if r.memo.Hung {
		return slices.DeleteFunc(places, func(i int) bool { return !r.reachesDeadNode(r.methods[i]) })
	}
	if r.memo.Ignored == 1 {
		for i := range min(r.memo.Method, len(r.methods)) {
			places = append(places, i)
		}
	}
	return places
}

func (r *rebooter) reachesDeadNode(method string) bool {
	switch method {
	case RebootBySlurm, RebootByNode:
		return false
	case RebootByKubernetes:
		return r.Commands[method] != nil
	}
	return true
}

// ask uses the first method that can reach the node. It goes on to the next only when it is
// sure that the last one started nothing.
func (r *rebooter) ask(ctx context.Context) step.Result {
	var tried []bus.Evidence
	var failures []string
	away := ""
	places := r.methodsLeft()
	for turn, i := range places {
		if r.withdrawn() {
			return notStarted(r.Call)
		}
		method := r.methods[i]
		answer := r.askBy(ctx, method)
		tried = append(tried, answer.Evidence...)
		switch {
		case method == RebootBySlurm && answer.Away != "": // a busy Slurm is no ground for a harder method
			return answer
		case goesOn(answer):
			r.memo.Method, r.memo.StagedBy, answer.Evidence = i, method, tried
			return r.keepStage(answer)
		case answer.Progress != step.NotYet:
			r.memo.Method = i
			return r.asked(method, answer.Progress, tried)
		case r.memo.Stage != nil && turn+1 < len(places):
			return r.dropStage(answer, places[turn+1])
		}
		failures = append(failures, method+": "+answer.Summary)
		away = cmp.Or(away, answer.Away)
	}
	if r.lapsed() { // which may be why the last method sent nothing
		return notStarted(r.Call)
	}
	var result step.Result
	switch {
	case away != "": // a method that is still to be tried may mend the node
		result = step.Result{Verdict: step.Unknown, Summary: "no method can reboot the node for now", Away: away}
	case r.memo.Hung:
		result = r.stayedAway()
	case r.memo.Ignored > 0:
		result = r.neverWentDown()
	default:
		result = step.Resultf(step.Unknown, "no method could reboot the node")
		result.Memo = step.Memo(rebootMemo{})
		result.Unreachable = len(tried) == 0 && r.memo.Unreachable != ""
	}
	result.Summary += " (" + strings.Join(failures, "; ") + ")"
	result.Evidence = tried
	return result
}

// asked starts the wait for the boot.
func (r *rebooter) asked(method string, progress step.Progress, evidence []bus.Evidence) step.Result {
	r.memo.RequestedAt = r.Now
	r.memo.Unwatched = true
	r.memo.Stage = nil
	r.memo.Unsure = progress == step.Maybe && method != RebootBySlurm
	result := r.pending(progress, "asked for through "+method+"; waiting for the node to come back")
	result.Evidence, result.Memo = evidence, step.Memo(r.memo)
	return result
}

// askBy gives no evidence for a method that could not reach the node.
func (r *rebooter) askBy(ctx context.Context, method string) step.Result {
	req := r.Request
	req.Memo = nil
	if restart := r.Restarts[method]; restart != nil && r.Commands[method] == nil {
		if method == r.memo.StagedBy {
			req.Memo = r.memo.Stage
		}
		return restart(ctx, req)
	}
	progress, shown, err := r.askOnce(ctx, method, req)
	if errors.Is(err, cluster.ErrBusy) {
		return step.SlurmFailed(err)
	}
	return step.Result{Summary: fmt.Sprint(err), Progress: progress, Evidence: shown}
}

func (r *rebooter) askOnce(ctx context.Context, method string, req step.Request) (step.Progress, []bus.Evidence, error) {
	switch method {
	case RebootBySlurm:
		if r.node.NotResponding {
			return step.NotYet, nil, errors.New("slurmd does not answer")
		}
		var w write
		if w.command, w.err = r.Slurm.Reboot(ctx, req.Node, req.Incident.DrainReason); w.err != nil {
			return w.failed().Progress, w.evidence(), w.err
		}
		return step.Done, w.evidence(), nil
	case RebootByNode:
		if r.memo.BootID == "" {
			return step.NotYet, nil, fmt.Errorf("the transport gets no answer: %s", r.memo.Unreachable)
		}
		progress, shown, err := r.Transport.Reboot(ctx, req.Node)
		return progress, []bus.Evidence{shown}, err
	}
	run := r.Commands[method]
	if run == nil {
		return step.NotYet, nil, errors.New("no command or provider of this name is in the configuration")
	}
	req.Action = false // this step settles a doubt by looking, so the command need not
	result := run(ctx, req)
	if result.Verdict == step.Fail || result.Permanent {
		return step.NotYet, result.Evidence, errors.New(result.Summary)
	}
	if result.Verdict == step.Unknown {
		return step.Maybe, result.Evidence, nil
	}
	return step.Done, result.Evidence, nil
}
