package command

import (
	"cmp"
	"context"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/internal/step/provider"
)

const (
	ticketStall   = 7 * 24 * time.Hour
	bundleTimeout = 15 * time.Second
)

type ticket struct {
	Name     string    `json:"ticket,omitempty"`
	OpenedAt time.Time `json:"opened_at,omitzero"`
	// Unsure: nodemend stopped while the command ran.
	Unsure bool `json:"unsure,omitempty"`
}

// AsTicketSystem returns the command as a provider whose reports are tickets.
func (r *Responder) AsTicketSystem() provider.Provider {
	return provider.Provider{Report: r.openTicket}
}

// openTicket runs the program as the replace step. It runs once, since a second run could open a
// second ticket. On exit 0 the last line of its output names the ticket, and the node waits for its repair.
func (r *Responder) openTicket(ctx context.Context, req step.Request) step.Result {
	t, err := step.Recall[ticket](req)
	switch {
	case err != nil || (t.OpenedAt.IsZero() && req.Progress == step.Done):
		return step.Impossible("the report %s was made before commands.replace was set, and is no longer followed", req.Incident.Report).WithProgress(req.Progress)
	case !t.OpenedAt.IsZero():
		return t.wait(req)
	case req.Progress != step.NotYet:
		return ticket{Name: req.Incident.ID, OpenedAt: req.Now, Unsure: true}.wait(req)
	}
	path, problem := r.saveBundle(ctx, req)
	result, printed := r.run(ctx, req, "NODEMEND_BUNDLE="+path)
	result.Evidence = append(result.Evidence, problem...)
	if result.Verdict != step.Pass {
		result.Verdict, result.Permanent = step.Unknown, true
		result.Summary += "; see whether a ticket was opened before you retry"
		return result
	}
	waiting := ticket{Name: cmp.Or(printed, req.Incident.ID), OpenedAt: req.Now}.wait(req)
	waiting.Evidence = result.Evidence
	return waiting
}

// saveBundle gives no path if it fails, and the ticket is opened without one.
func (r *Responder) saveBundle(ctx context.Context, req step.Request) (path string, problem []bus.Evidence) {
	if r.bundle == nil {
		return "", nil
	}
	ctx, cancel := context.WithTimeout(ctx, bundleTimeout)
	defer cancel()
	path, err := r.bundle(ctx, req.Incident)
	if err != nil {
		return "", []bus.Evidence{{Command: "save the bundle", Exit: 1, Output: err.Error()}}
	}
	return path, nil
}

func (t ticket) wait(req step.Request) step.Result {
	stall := cmp.Or(req.Duration("stall", 0), ticketStall)
	result := step.Resultf(step.Again, "the ticket is open: %s", t.Name)
	result.Report, result.Ticket, result.Progress, result.Memo = t.Name, true, step.Done, step.Memo(t)
	result.After = t.OpenedAt.Add(stall).Sub(req.Now)
	if result.After <= 0 {
		result.After, result.Concern = ticketStall, "the ticket has been open for over "+text.Duration(stall)+": "+t.Name
	}
	if t.Unsure {
		result.Concern = "nodemend stopped while the command ran, and does not run it twice: see whether the ticket was opened, and if not, open it"
	}
	return result
}
