package providers

import (
	"context"
	"encoding/json"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/internal/step/provider"
)

// askedMemo is what the core would keep of the two steps.
type askedMemo struct {
	Case, Move json.RawMessage `json:",omitempty"`
	Report     bus.Report
	Moving     bool
	Wanted     step.Verdict
}

// ReportAndAsk joins Report and Move.Ask as the core does once the move is approved, into a step that names the
// case only when the provider has it. Any other wanted action is left to the caller.
func ReportAndAsk(p provider.Provider) step.Func {
	return func(ctx context.Context, req step.Request) (result step.Result) {
		memo, err := step.Recall[askedMemo](req)
		if err != nil {
			return step.Impossible("%v", err)
		}
		defer func() { result.Memo = step.Memo(memo) }()
		req.Incident.Report = memo.Report.Name
		req.Incident.Reports = append(req.Incident.Reports, memo.Report)
		if memo.Moving {
			req.Memo = memo.Move
			result = p.Move.Ask(ctx, req)
			if result.Memo != nil {
				memo.Move = result.Memo
			}
			if result.Verdict != step.Pass {
				return result
			}
			memo.Moving, memo.Wanted = false, step.Fail
		}
		req.Memo, req.Wanted = memo.Case, memo.Wanted
		result = p.Report(ctx, req)
		memo.Case, memo.Report = result.Memo, bus.Report{Name: result.Report, Status: result.Status}
		if result.Wants == step.Deallocate {
			memo.Moving = true
			return step.Result{Verdict: step.Again, Summary: result.Summary}
		}
		return result
	}
}
