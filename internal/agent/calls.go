package agent

import (
	"context"
	"encoding/json"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/agent/wire"
	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/probe"
	"github.com/nodemend/nodemend/internal/step"
)

// maxCalls bounds the calls in progress, and so the programs that they start.
const maxCalls = 16

func (a *agent) takeCalls(ctx context.Context) error {
	slots := make(chan struct{}, maxCalls)
	_, err := a.conn.Subscribe(wire.SubjectCall+a.Node, func(message *nats.Msg) {
		respond := func(answer wire.Answer) {
			answer.Now = time.Now()
			data, err := json.Marshal(answer)
			if err == nil {
				err = message.Respond(data)
			}
			a.complain(err)
		}
		select {
		case slots <- struct{}{}:
			go func() {
				defer func() { <-slots }()
				respond(a.answer(ctx, message.Data))
			}()
		default:
			respond(refusal(step.Resultf(step.Unknown, "the agent is busy with %d other calls", maxCalls)))
		}
	})
	return err
}

func (a *agent) answer(ctx context.Context, data []byte) wire.Answer {
	// A newer version may give a field another type, so the version is judged before the error.
	var call wire.Call
	err := json.Unmarshal(data, &call)
	// A late look does no harm, so the controller does not ask for the node's time before one.
	if call.Timeout > 0 && !call.Request(a.Node).Acts() {
		call.Deadline = time.Now().Add(call.Timeout)
	}
	switch now := time.Now(); {
	case call.Version > wire.Version:
		return refusal(step.Impossible("the call is of version %d, and the node's agent reads version %d: upgrade nodemend-agent", call.Version, wire.Version))
	case err != nil:
		return refusal(step.Impossible("the node's agent cannot read the call (%v): upgrade nodemend-agent", err))
	case !now.Before(call.Deadline):
		return refusal(step.Resultf(step.Unknown, "not started: its deadline was %s, and the node's clock shows %s", text.Time(call.Deadline), text.Time(now)))
	}
	// Ending a little early gets the answer there while it is still awaited.
	left := time.Until(call.Deadline)
	ctx, cancel := context.WithTimeout(ctx, left-min(left/10, 2*time.Second))
	defer cancel()
	result := a.carryOut(ctx, call.Request(a.Node))
	if result.Permanent && strings.HasPrefix(result.Summary, probe.NoSuchProbe) {
		return refusal(step.Impossible("%s; the node's agent may be older than nodemend: upgrade nodemend-agent", result.Summary))
	}
	if call.Action || call.Loads {
		a.log.Info().Str("step", call.Step).Str("verdict", string(result.Verdict)).Msg(result.Summary)
	}
	return wire.AnswerOf(result)
}

func (a *agent) carryOut(ctx context.Context, req step.Request) step.Result {
	switch {
	case req.Step == wire.Clock:
		return step.Result{Verdict: step.Pass}
	case req.Step == wire.BootID:
		id, err := a.host.BootID(ctx, a.Node)
		if err != nil {
			return step.Resultf(step.Unknown, "%v", err)
		}
		return step.Result{Verdict: step.Pass, Identity: &bus.Identity{BootID: id}}
	case req.Step == step.Reboot && req.Action:
		progress, evidence, err := a.host.Reboot(ctx, a.Node)
		result := step.Resultf(step.Pass, "a reboot was asked for")
		if err != nil {
			result = step.Resultf(step.Unknown, "%v", err)
		}
		result.Progress, result.Evidence = progress, []bus.Evidence{evidence}
		return result
	}
	return a.host.Run(ctx, req)
}

func refusal(r step.Result) wire.Answer {
	answer := wire.AnswerOf(r)
	answer.Refused = true
	return answer
}
