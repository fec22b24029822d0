package azure

import (
	"context"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/internal/text"
)

// patience is how long after acceptance the hardware may stay away before a person is told.
const patience = 7 * 24 * time.Hour

// filing is the step's memo. It holds the whole report, so that every attempt sends the same one
// to the same place, whatever becomes of the incident meanwhile.
type filing struct {
	Name         string    `json:"name"`
	Subscription string    `json:"subscription"`
	Report       report    `json:"report"`
	AcceptedAt   time.Time `json:"accepted_at,omitzero"`
}

// Run carries out one call of the replace step. The first names the report, the next files it, and
// later ones wait. Any call is safe to repeat: each attempt uses the stored name, and an attempt
// whose outcome is in doubt is read back before the next.
func (r *Responder) Run(ctx context.Context, req step.Request) step.Result {
	f, err := step.Recall[filing](req)
	switch {
	case err != nil:
		result := step.Impossible("%v; see in Azure whether the host has been reported", err)
		result.Progress = req.Progress
		return result
	case req.Progress == step.Done, !f.AcceptedAt.IsZero():
		return awaitHardware(f, req.Now)
	case f.Name == "":
		return prepare(req)
	}

	a := attempt{Responder: r, filing: f, now: req.Now, progress: req.Progress}
	result := a.file(ctx)
	for _, x := range a.exchanges {
		result.Evidence = append(result.Evidence, x.evidence())
	}
	return result
}

// prepare sends nothing, so that the name is on disk before Azure hears it.
func prepare(req step.Request) step.Result {
	subscription, err := subscriptionOf(req.Incident.Identity)
	if err != nil {
		return step.Impossible("%s cannot be reported to Azure: %v", req.Node, err)
	}
	body, err := newReport(req)
	if err != nil {
		return step.Impossible("%s cannot be reported to Azure: %v", req.Node, err)
	}
	f := filing{Name: uuid.NewString(), Subscription: subscription, Report: body}
	result := step.Resultf(step.Again, "report %s on host %s is ready to be filed", f.Name, f.host())
	result.Memo = step.Memo(f)
	return result
}

func awaitHardware(f filing, now time.Time) step.Result {
	left := f.AcceptedAt.Add(patience).Sub(now)
	if left <= 0 {
		result := step.Impossible("the hardware has not come back in the %s since Azure accepted report %s on host %s; "+
			"deallocate the VM if nobody has, or ask Azure support", text.Duration(patience), f.Name, f.host())
		result.Progress = step.Done
		return result
	}
	result := step.Resultf(step.Again, "Azure accepted report %s (%s) on host %s, and waits for the VM to be deallocated",
		f.Name, strings.TrimPrefix(f.Report.Properties.Category, categoryPrefix), f.host())
	result.Report, result.Progress, result.After = f.Name, step.Done, left
	return result
}

func (f filing) host() string { return f.Report.Properties.Hardware.PhysicalHost }
