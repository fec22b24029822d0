package bundle

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/internal/step/provider"
)

const (
	defaultDeadline = 5 * time.Minute
	// callLimit bounds the reading of one part, or of one provider's logs.
	callLimit = time.Minute
	recheck   = 3 * time.Second
	maxReason = 120
)

// Source is [provider.Provider.Evidence].
type Source func(context.Context, step.Request) ([]provider.File, error)

// Collector is the step collect.
type Collector struct {
	Store *Store
	// OnNode runs a probe on a node.
	OnNode step.Func
	// Providers are by name.
	Providers map[string]Source
}

// collectMemo is how far a collection has got.
type collectMemo struct {
	// Next counts the sources that are done: the providers together, and then each of the node's logs.
	Next    int      `json:"next,omitempty"`
	Got     []string `json:"got,omitempty"`
	Missing []string `json:"missing,omitempty"`
}

// collection is one call of the step.
type collection struct {
	Collector
	collectMemo
	req      step.Request
	folder   string
	deadline time.Duration
}

// Run reads one part in each call, so it can be dropped at any time. It gives its verdict by the deadline.
func (c Collector) Run(ctx context.Context, req step.Request) step.Result {
	memo, err := step.Recall[collectMemo](req)
	if err != nil {
		return step.Impossible("%v", err)
	}
	run := collection{Collector: c, collectMemo: memo, req: req, folder: req.StartedAt.UTC().Format("20060102T150405Z") + "-" + path.Base(req.ID)}
	run.deadline = req.Duration("deadline", defaultDeadline)
	left, logs := req.StartedAt.Add(run.deadline).Sub(req.Now), step.NodeLogs()
	if left <= 0 {
		run.miss(strings.Join(run.pending(), ", "), "the deadline of "+text.Duration(run.deadline)+" has passed")
		return run.verdict()
	}
	ctx, cancel := context.WithTimeout(ctx, min(left, callLimit))
	defer cancel()
	var after time.Duration
	if run.Next == 0 {
		run.fromProviders(ctx)
	} else {
		after = min(run.fromNode(ctx, logs[run.Next-1]), left)
	}
	if run.Next > len(logs) {
		return run.verdict()
	}
	return step.Result{Verdict: step.Again, After: after, Memo: step.Memo(run.collectMemo), Summary: "collecting evidence, for at most " + text.Duration(run.deadline)}
}

// pending lists the node's logs that are not done.
func (c *collection) pending() []string { return step.NodeLogs()[max(c.Next-1, 0):] }

func (c *collection) miss(what, why string) {
	c.Missing = append(c.Missing, fmt.Sprintf("%s (%s)", what, text.Line(why, maxReason)))
}

func (c *collection) verdict() step.Result {
	missing := text.Suffix("; missing or cut short: ", strings.Join(c.Missing, ", "))
	if len(c.Got) == 0 {
		return step.Resultf(step.Unknown, "nothing was collected%s", missing)
	}
	return step.Resultf(step.Pass, "kept %s for nodemend bundle %s%s", strings.Join(c.Got, ", "), c.req.Incident.ID, missing)
}

func (c *collection) fromProviders(ctx context.Context) {
	c.Next++
	for _, name := range slices.Sorted(maps.Keys(c.Providers)) {
		files, err := c.Providers[name](ctx, c.req)
		kept := 0
		for _, f := range files[:min(len(files), provider.MaxFiles)] {
			if writeErr := c.Store.write(c.req.Incident.ID, c.folder, name+"-"+f.Name, 0, f.Data); writeErr != nil {
				err = writeErr
			} else {
				kept++
			}
		}
		if kept > 0 {
			c.Got = append(c.Got, text.Count(kept, "log")+" from "+name)
		}
		if err != nil {
			c.miss("the logs from "+name, err.Error())
		}
	}
}

// fromNode reads the next part of a log, and says how long to wait before the next call.
func (c *collection) fromNode(ctx context.Context, name string) time.Duration {
	id := c.req.Incident.ID
	var offset int64
	if name == step.LogBugReport {
		offset = c.Store.size(id, c.folder, name)
	}
	// With the incident's id, the node writes one bug report in each boot. A third of the time is left for copying it.
	r := c.OnNode(ctx, step.Request{
		ID: id + "/" + step.Collect, Step: step.ReadLog, Node: c.req.Node, Now: c.req.Now, Incident: c.req.Incident,
		With: map[string]string{step.LogName: name, step.LogOffset: strconv.FormatInt(offset, 10), step.LogLimit: (c.deadline * 2 / 3).String()},
	})
	var part step.LogPart
	switch {
	case r.Verdict == step.Again:
		return recheck
	case r.Unreachable || r.Permanent || r.Away != "":
		c.miss(strings.Join(c.pending(), ", "), r.Summary)
		c.Next = len(step.NodeLogs())
	case r.Verdict != step.Pass:
		c.miss(name, r.Summary)
	case json.Unmarshal(r.Memo, &part) != nil || offset+int64(len(part.Data)) > step.MaxLog:
		c.miss(name, "the node's answer is unfamiliar or too long")
	case len(part.Data) > 0:
		if kept := c.keep(name, offset, part.Data); kept && part.More {
			return 0
		}
	}
	c.Next++
	return 0
}

func (c *collection) keep(name string, offset int64, data []byte) bool {
	if err := c.Store.write(c.req.Incident.ID, c.folder, name, offset, data); err != nil {
		c.miss(name, err.Error())
		return false
	}
	if !slices.Contains(c.Got, name) {
		c.Got = append(c.Got, name)
	}
	return true
}
