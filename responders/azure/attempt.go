package azure

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"
	"time"

	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/step"
)

// attempt is one call's try at getting the host reported.
type attempt struct {
	*Responder
	req       step.Request
	filing    filing
	progress  step.Progress
	exchanges []exchange
}

const (
	readBack = "say whether it has the report"
	turnWait = 5 * time.Second
)

func (a *attempt) file(ctx context.Context) step.Result {
	// Two nodes on one host would each find the list empty.
	host := strings.ToLower(a.filing.host())
	if _, taken := a.reporting.LoadOrStore(host, true); taken {
		return a.unfinished(step.Result{Verdict: step.Again, Summary: "another node is reporting this host", After: turnWait})
	}
	defer a.reporting.Delete(host)

	if a.progress == step.Maybe {
		switch look := a.send(ctx, http.MethodGet, nil); {
		case look.succeeded():
			return a.accepted()
		case !look.notFound():
			return a.failed(look, readBack)
		}
	}

	earlier, last := a.findEarlier(ctx)
	switch {
	case !last.succeeded():
		return a.failed(last, "say whether the host is reported already")
	case earlier == nil:
		return a.put(ctx)
	case strings.EqualFold(earlier.Name, a.filing.Name):
		return a.accepted()
	}
	return a.adopt(*earlier)
}

func (a *attempt) put(ctx context.Context) step.Result {
	put := a.send(ctx, http.MethodPut, step.Memo(a.filing.Report))
	switch {
	case put.succeeded():
		return a.accepted()
	case put.leavesDoubt():
		a.progress = step.Maybe
	case put.rejected():
		// Azure may refuse the report because it has it. Which status a reused name gets is not published.
		look := a.send(ctx, http.MethodGet, nil)
		retrying := a.progress == step.Maybe
		switch {
		case look.succeeded():
			return a.accepted()
		case retrying && !look.rejected():
			return a.failed(look, readBack)
		case retrying && put.status == http.StatusConflict && put.code != codeUnregistered:
			return a.unfinished(away(0, "Azure says that the name is taken, but does not show the report yet"))
		}
	}
	return a.failed(put, "take the report")
}

func (a *attempt) send(ctx context.Context, method string, body json.RawMessage) exchange {
	x := a.request(ctx, method, a.impactsURL(a.filing.Subscription, a.filing.Name), body)
	a.exchanges = append(a.exchanges, x)
	return x
}

func (a *attempt) failed(x exchange, action string) step.Result {
	return a.unfinished(failureOf(x, a.req.Wall(a.req.Now), action, adviseOnReports))
}

// unfinished never takes a doubt back: a PUT whose reply was lost can land after a GET that missed it.
func (a *attempt) unfinished(result step.Result) step.Result {
	result.Summary = a.filing.title() + ": " + result.Summary
	return result.WithProgress(a.progress)
}

func (a *attempt) accepted() step.Result {
	return a.open(step.Result{Verdict: step.Again, Summary: "Azure accepted " + a.filing.title(), After: a.poll})
}

// adopt makes another's report the one that is followed. Its case may be far along, so it is read at once.
func (a *attempt) adopt(other impact) step.Result {
	a.filing.Name = other.Name
	a.filing.Report.Properties.Category = text.Line(string(other.Properties.Category), 100)
	return a.open(step.Resultf(step.Again, "%s was filed before, so it is followed and no other is filed", a.filing.title()))
}

func (a *attempt) open(result step.Result) step.Result {
	a.filing.AcceptedAt = a.req.Now
	return a.filing.stamp(result)
}
