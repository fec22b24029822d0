package azure

import (
	"context"
	"net/http"
	"time"

	"github.com/nodemend/nodemend/internal/step"
)

// attempt is one call's try at getting the report filed.
type attempt struct {
	*Responder
	filing    filing
	now       time.Time
	progress  step.Progress
	exchanges []exchange
}

func (a *attempt) file(ctx context.Context) step.Result {
	if a.progress == step.Maybe {
		switch look := a.send(ctx, http.MethodGet); {
		case look.succeeded():
			return a.accepted()
		case look.status != http.StatusNotFound:
			return a.failed(look)
		}
	}
	put := a.send(ctx, http.MethodPut)
	switch {
	case put.succeeded():
		return a.accepted()
	case put.leavesDoubt():
		a.progress = step.Maybe
	case put.rejected():
		return a.settleRejection(ctx, put)
	}
	return a.failed(put)
}

// settleRejection finds out whether Azure refused the report because it already has it. Which
// status a reused name gets is not published.
func (a *attempt) settleRejection(ctx context.Context, put exchange) step.Result {
	look := a.send(ctx, http.MethodGet)
	retrying := a.progress == step.Maybe
	switch {
	case look.succeeded():
		return a.accepted()
	case retrying && !look.rejected():
		return a.failed(look)
	case retrying && put.status == http.StatusConflict && put.code != codeUnregistered:
		result := away(0, "Azure says that the report's name is taken, but does not show the report yet")
		result.Progress = step.Maybe
		return result
	}
	return a.failed(put)
}

func (a *attempt) send(ctx context.Context, method string) exchange {
	x := a.request(ctx, method, a.filing)
	a.exchanges = append(a.exchanges, x)
	return x
}

// failed never takes a doubt back: a PUT whose reply was lost can land after a GET that missed it.
func (a *attempt) failed(x exchange) step.Result {
	result := failureOf(x, a.now)
	result.Progress = a.progress
	return result
}

func (a *attempt) accepted() step.Result {
	a.filing.AcceptedAt = a.now
	result := awaitHardware(a.filing, a.now)
	result.Memo = step.Memo(a.filing)
	return result
}
