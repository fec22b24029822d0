package api

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"

	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/executor"
	"github.com/nodemend/nodemend/internal/step"
)

type readinessQuery struct {
	Steps []string `json:"steps"`
}

// readiness is for doctor, since only the server can call the agents.
func (o Options) readiness(r *http.Request) (executor.Readiness, error) {
	var q readinessQuery
	if err := json.NewDecoder(r.Body).Decode(&q); err != nil {
		return executor.Readiness{}, badRequest(`the body is not like {"steps": ["xids"]}: %v`, err)
	}
	builtin, seen := step.Builtin(), map[string]bool{}
	for _, name := range q.Steps {
		if _, known := builtin[name]; !known || seen[name] {
			return executor.Readiness{}, badRequest("%.40q is no built-in step, or is listed twice", name)
		}
		seen[name] = true
	}
	node, e := r.PathValue("node"), o.Controller.Executor
	if !cluster.ValidName(node) {
		return executor.Readiness{}, badRequest("%.80q is not the name of one node", node)
	}
	nodes, err := e.Slurm.Look(r.Context(), []string{node})
	if err != nil {
		return executor.Readiness{}, err
	}
	if _, known := nodes[node]; !known {
		return executor.Readiness{}, noSuchNode(node)
	}
	return e.Readiness(r.Context(), node, q.Steps), nil
}

// Readiness has the server ask a node what it lacks for the steps.
func (c *Client) Readiness(ctx context.Context, node string, steps []string) (executor.Readiness, error) {
	return post[executor.Readiness](ctx, c, "/api/v1/readiness/"+url.PathEscape(node), readinessQuery{steps})
}
