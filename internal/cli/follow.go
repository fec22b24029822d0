package cli

import (
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/core"
	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/server/api"
)

const followEvery = 500 * time.Millisecond

// follow prints each change of the incidents until the request is done in all, or has stopped.
func follow(cmd *cobra.Command, client *api.Client, order core.Order, ids []string) error {
	verb := order.Verb
	if order.Done {
		verb = core.OrderUndrain
	}
	said, failed := map[string]string{}, false
	for len(ids) > 0 {
		open, err := client.Incidents(cmd.Context(), "open", true)
		if err != nil {
			return err
		}
		byID := map[string]bus.Incident{}
		for _, incident := range open {
			byID[incident.ID] = incident
		}
		var still []string
		for _, id := range ids {
			incident, isOpen := byID[id]
			var timeline []bus.Entry
			if !isOpen {
				account, err := client.Explain(cmd.Context(), id)
				if err != nil {
					return err
				}
				incident, timeline = account.Incident, account.Timeline
			}
			// A step that has nothing to say yet is over in a moment.
			if line := progressLine(incident); line != said[id] && incident.WaitsFor != bus.WaitStep {
				said[id] = line
				cmd.Println(time.Now().Format(time.TimeOnly), text.Printable(line))
			}
			over, done := judgeProgress(verb, incident)
			dropped, cancelled := fateOf(verb, timeline)
			for _, why := range dropped {
				cmd.PrintErrln(text.Printable(incident.Target() + ": " + why))
			}
			if incident.Scope == bus.ScopeNode && !isOpen {
				// An order that followed a cancel goes on in the node's next incident.
				done = (done || len(incident.HandedTo) > 0) && len(dropped) == 0 && !cancelled
			}
			if order.Done && over && incident.State == bus.Replacing {
				cmd.PrintErrf("%s has not passed its checks; nodemend explain %[1]s says why\n", text.Printable(incident.Target()))
			}
			failed = failed || (over && !done)
			if done {
				still = append(still, incident.HandedTo...)
			} else if !over {
				still = append(still, id)
			}
		}
		if ids = still; len(ids) > 0 {
			select {
			case <-time.After(followEvery):
			case <-cmd.Context().Done():
				cmd.PrintErrln("stopped waiting; nodemend goes on with the request")
				return errReported
			}
		}
	}
	if failed {
		return errReported
	}
	return nil
}

// fateOf says what became of the latest order with the verb: why it was dropped, and whether a cancel followed it.
func fateOf(verb string, timeline []bus.Entry) (dropped []string, cancelled bool) {
	for _, entry := range timeline {
		switch {
		case entry.Order == core.OrderCancel:
			cancelled = true
		case entry.Order != verb:
		case entry.Verdict == bus.OrderDropped:
			dropped = append(dropped, entry.Text)
		default:
			dropped, cancelled = nil, false
		}
	}
	return dropped, cancelled
}

func progressLine(incident bus.Incident) string {
	line := incident.Target() + ": " + string(incident.State) + ": " + incident.Reason
	if incident.State == bus.Approval || incident.State == bus.Attention || incident.Limit != "" {
		line += "\n         " + incident.Next
	}
	return line
}

// judgeProgress reports whether there is nothing left to wait for, and whether the request was met.
func judgeProgress(verb string, incident bus.Incident) (over, done bool) {
	switch {
	case incident.State == bus.Closed:
		return true, slices.Contains([]string{"mended", "transient", "unneeded", "returned", "handed_over"}, incident.Outcome)
	case verb == core.OrderDrain && incident.Drained && incident.State != bus.Working:
		return true, true
	case incident.Report != "" && incident.State != bus.Working:
		return true, verb == core.OrderReplace
	case incident.Kept:
		// It was drained by hand before, and stays so.
		return true, verb == core.OrderReboot
	}
	return incident.State == bus.Attention, false
}
