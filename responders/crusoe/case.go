package crusoe

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/internal/step/provider"
)

const (
	// defaultStall is generous: Crusoe takes minutes while it has a spare machine.
	defaultStall = 2 * time.Hour
	// showsWithin is how long an operation that has just begun may be missing from the list.
	showsWithin = 5 * time.Minute
)

// The statuses of a case, besides the states of its operation.
const (
	statusNotAsked = "NotAsked"
	statusAsked    = "Asked"
	statusDeleted  = "Deleted"
)

// replacement is the replace step's memo. The case is named by the VM's id, which is how the request learns it.
type replacement struct {
	VMID     string    `json:"crusoe_vm"`
	VMName   string    `json:"name"`
	OpenedAt time.Time `json:"opened_at"`
	// Earlier are the VM's operations that had ended before the case.
	Earlier []string `json:"earlier,omitempty"`

	Status    string    `json:"status,omitempty"`
	ChangedAt time.Time `json:"changed_at,omitzero"`
}

// follow is the replace step. It only reads: the request ends the VM's jobs, so it is made through the gate, as a move.
func (c *client) follow(ctx context.Context, req step.Request) step.Result {
	v := &visit{client: c}
	r, err := step.Recall[replacement](req)
	if err != nil || (r.VMID == "" && req.Progress == step.Done) {
		return step.Impossible("the report %s was not made to Crusoe, and is no longer followed", req.Incident.Report).WithProgress(req.Progress)
	}
	if r.VMID == "" {
		if r, err = v.openCase(ctx, req); err != nil {
			return v.withEvidence(failed(err, step.NotYet))
		}
	}
	result, err := r.look(ctx, v, req)
	if provider.NeedsPerson(err) {
		result = step.Concernf("%v", err)
	} else if err != nil {
		result = failed(err, step.Done)
	}
	if result.Verdict == step.Again && result.Wants == "" {
		result.After = c.poll
	}
	result.Report, result.Status, result.Progress, result.Memo = r.VMID, r.Status, step.Done, step.Memo(r)
	return v.withEvidence(result)
}

func (v *visit) openCase(ctx context.Context, req step.Request) (replacement, error) {
	m, err := v.vmOf(ctx, req)
	if err != nil {
		return replacement{}, err
	}
	r := replacement{VMID: m.ID, VMName: m.Name, OpenedAt: req.Wall(req.Now)}
	operations, err := v.clusterOperations(ctx, r.OpenedAt)
	for _, o := range operations {
		if o.mentions(m.ID) && o.ended() {
			r.Earlier = append(r.Earlier, o.ID)
		}
	}
	return r, err
}

func (r *replacement) look(ctx context.Context, v *visit, req step.Request) (step.Result, error) {
	operations, err := v.clusterOperations(ctx, r.OpenedAt)
	if err != nil {
		return step.Result{}, err
	}
	if o, found := latest(operations, func(o operation) bool {
		return o.mentions(r.VMID) && !o.resets() && !slices.Contains(r.Earlier, o.ID)
	}); found {
		return r.judge(o, req), nil
	}
	switch vms, err := v.vmsWhere(ctx, "ids", r.VMID); {
	case err != nil:
		return step.Result{}, err
	case len(vms) == 0:
		return r.replaced(statusDeleted, req, "the VM "+r.VMName+" no longer exists"), nil
	case req.Wanted == "":
		r.at(statusNotAsked, req)
		return step.Result{Verdict: step.Again, Summary: "Crusoe is to replace the VM " + r.VMName + ", which deletes it and its local disks", Wants: step.Deallocate}, nil
	case req.Wanted == step.Unknown:
		return step.Concernf("nodemend may not ask Crusoe to replace the VM %s; replace it by hand, or retry", r.VMName), nil
	case r.at(statusAsked, req) >= showsWithin:
		return step.Concernf("Crusoe took the request to replace the VM %s, but shows no operation on it; see Crusoe's console, and retry to ask again", r.VMName), nil
	}
	return step.Resultf(step.Again, "Crusoe does not show the replacement of the VM %s yet", r.VMName), nil
}

func (r *replacement) judge(o operation, req step.Request) step.Result {
	if o.State == stateSucceeded {
		return r.replaced(o.State, req, "Crusoe has replaced the VM "+r.VMName+", in "+o.String())
	}
	lasted := r.at(text.Line(o.State, 40), req)
	switch stall := cmp.Or(req.Duration("stall", 0), defaultStall); {
	case o.State == stateFailed:
		result := step.Impossible("Crusoe failed to replace the VM %s, in %s (%s); ask Crusoe's support, then retry to ask again", r.VMName, o, o.whyFailed())
		result.Void = true
		return result
	case lasted >= stall:
		return step.Concernf("Crusoe has been replacing the VM %s for over %s; ask Crusoe's support about %s", r.VMName, text.Duration(stall), o)
	}
	return step.Resultf(step.Again, "Crusoe is replacing the VM %s, in %s", r.VMName, o)
}

// replaced is for a case with proof. The core ends it once the node answers.
func (r *replacement) replaced(status string, req step.Request, proof string) step.Result {
	result := step.Resultf(step.Again, "%s, and the node is awaited", proof)
	if stall := cmp.Or(req.Duration("stall", 0), defaultStall); r.at(status, req) >= stall {
		result = step.Concernf("%s, but after %s the node is not back; see whether the new VM has joined Slurm, and under which name", proof, text.Duration(stall))
	}
	result.Repaired = true
	return result
}

// at notes the status, and gives how long it has lasted.
func (r *replacement) at(status string, req step.Request) time.Duration {
	if status != r.Status {
		r.Status, r.ChangedAt = status, req.Now
	}
	return req.Now.Sub(r.ChangedAt)
}
