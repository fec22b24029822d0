package api

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/agent/wire"
	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/controller/people"
	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/server/nodecheck"
	"github.com/nodemend/nodemend/internal/step"
)

const (
	checkPath  = "/api/v1/check/"
	repairPath = "/api/v1/repair"
	// maxChecksAtOnce bounds what nodemend check can ask of the server. Repairs have slots of their own.
	maxChecksAtOnce = 128
	// checkTimeout outlasts a call to an agent, and some wait for a slot.
	checkTimeout = 5 * time.Minute
	// failuresAtOnce keeps a request within maxOrderBytes.
	failuresAtOnce = 300
)

// checkQuery is one call of a read-only step.
type checkQuery struct {
	Step   string            `json:"step"`
	With   map[string]string `json:"with,omitempty"`
	Memo   json.RawMessage   `json:"memo,omitempty"`
	VMSize string            `json:"vm_size,omitempty"`
	// SKU is the baseline to judge the node by, in place of the policy's.
	SKU *step.SKU `json:"sku,omitempty"`
}

// checkNode is for nodemend check, since only the server can call the agents.
func (o Options) checkNode() func(*http.Request) (wire.Answer, error) {
	slots := make(chan struct{}, maxChecksAtOnce)
	allowed := append(nodecheck.ReadOnly(step.Builtin()), step.Identity, step.Mounts)
	return func(r *http.Request) (wire.Answer, error) {
		var q checkQuery
		node, e := r.PathValue("node"), o.Controller.Executor
		switch err := json.NewDecoder(r.Body).Decode(&q); {
		case err != nil:
			return wire.Answer{}, badRequest(`the body is not like {"step": "xids"}: %v`, err)
		case !slices.Contains(allowed, q.Step):
			return wire.Answer{}, badRequest("%.40q is no built-in check that only reads", q.Step)
		case !cluster.ValidName(node):
			return wire.Answer{}, badRequest("%.80q is not the name of one node", node)
		case !o.Controller.Knows(node):
			return wire.Answer{}, noSuchNode(node)
		}
		ctx, cancel := context.WithTimeout(r.Context(), checkTimeout)
		defer cancel()
		select {
		case slots <- struct{}{}:
			defer func() { <-slots }()
		case <-ctx.Done():
			return wire.Answer{}, fmt.Errorf("%d other checks are running", maxChecksAtOnce)
		}
		run := e.Steps[step.Identity] // it runs any probe on a node
		if step.Lookup(q.Step).Where == step.OnClient {
			run = e.Mounts
		}
		return wire.AnswerOf(run(ctx, q.request(node, *o.Checks()))), nil
	}
}

func (q checkQuery) request(node string, policy step.Checks) step.Request {
	if q.SKU != nil {
		q.SKU.Default = true
		policy.SKUs = []step.SKU{*q.SKU}
	}
	now := time.Now()
	return step.Request{
		Step: q.Step, With: q.With, Node: node, Memo: q.Memo, Now: now, StartedAt: now, Checks: &policy,
		Incident: bus.Incident{Observed: true, Identity: bus.Identity{VMSize: q.VMSize}},
	}
}

// Check has the server run one call of a read-only step. It is a [step.Func].
func (c *Client) Check(ctx context.Context, req step.Request) step.Result {
	q := checkQuery{Step: req.Step, With: req.With, Memo: req.Memo, VMSize: req.Incident.Identity.VMSize}
	if sku := req.Checks.SKUOf(req.Node, q.VMSize); sku != nil {
		q.SKU = new(*sku)
		q.SKU.Nodes = nil
	}
	if err := c.checks.Acquire(ctx, 1); err != nil {
		return step.Resultf(step.Unknown, "%v", err)
	}
	defer c.checks.Release(1)
	answer, err := post[wire.Answer](ctx, c.withTimeout(checkTimeout+requestTimeout), checkPath+url.PathEscape(req.Node), q)
	if err != nil {
		return step.Resultf(step.Unknown, "%v", err)
	}
	return answer.Result()
}

type repairQuery struct {
	By       string          `json:"by,omitempty"`
	Failures []nodecheck.Row `json:"failures"`
}

type repairReply struct {
	// Events counts those that are on disk.
	Events int `json:"events"`
}

func (o Options) repair(r *http.Request) (repairReply, error) {
	var q repairQuery
	if err := json.NewDecoder(r.Body).Decode(&q); err != nil {
		return repairReply{}, badRequest("the body is not the JSON of some failures: %v", err)
	}
	by, ownLogin := nameOf(r, text.Line(q.By, 100))
	var events []bus.Event
	var nodes []string
	for _, row := range q.Failures {
		if row.Verdict != step.Fail || row.Check == "" || !cluster.ValidName(row.Node) {
			return repairReply{}, badRequest("each failure needs one node, a check and the verdict fail; that of %.80q lacks one", row.Node)
		}
		events = append(events, row.Events(time.Now(), by)...)
		nodes = append(nodes, row.Node)
	}
	for _, event := range events {
		if err := event.Validate(); err != nil {
			return repairReply{}, badRequest("the failure of %s: %v", event.Node, err)
		}
	}
	if len(events) == 0 {
		return repairReply{}, nil
	}
	if err := o.Raise(r.Context(), events); err != nil {
		return repairReply{}, err
	}
	entry := people.Entry{By: by, OwnLogin: ownLogin, Order: "check", Target: cluster.Compress(nodes), Detail: "--repair", Done: len(events)}
	return repairReply{len(events)}, o.Controller.Note(r.Context(), entry)
}

// Repair raises failures as faults, and gives how many the server has surely stored.
func (c *Client) Repair(ctx context.Context, by string, failures []nodecheck.Row) (raised int, _ error) {
	for part := range slices.Chunk(failures, failuresAtOnce) {
		if _, err := post[repairReply](ctx, c, repairPath, repairQuery{by, part}); err != nil {
			return raised, err
		}
		raised += len(part)
	}
	return raised, nil
}
