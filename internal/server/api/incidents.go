package api

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/controller/view"
)

const (
	defaultPageSize = 1000
	maxPageSize     = 10_000
)

// States lists what the filter state takes.
func States() []string {
	return []string{"open", "all", string(bus.Working), string(bus.Waiting), string(bus.Approval), string(bus.Replacing), string(bus.Attention), string(bus.Closed)}
}

func (o Options) incidents(r *http.Request) (view.Page, error) {
	q, err := parseQuery(r.URL.Query(), defaultPageSize)
	if err != nil {
		return view.Page{}, err
	}
	return o.Controller.Incidents(r.Context(), q)
}

// parseQuery reads the filters of a list of incidents. limit is for a request that gives none.
func parseQuery(values url.Values, limit int) (view.Query, error) {
	q := view.Query{
		State: cmp.Or(values.Get("state"), "open"), Node: values.Get("node"), After: values.Get("after"),
		Rack: values.Get("rack"), Playbook: values.Get("playbook"), Issue: values.Get("issue"), Text: values.Get("q"),
	}
	q.Members, _ = strconv.ParseBool(values.Get("members"))
	if !slices.Contains(States(), q.State) {
		return q, badRequest("state is %.40q; want one of %v", q.State, States())
	}
	var err error
	if q.Limit, err = strconv.Atoi(cmp.Or(values.Get("limit"), strconv.Itoa(limit))); err != nil || q.Limit < 1 || q.Limit > maxPageSize {
		return q, badRequest("limit must be a number from 1 to %d", maxPageSize)
	}
	if q.Skip, err = strconv.Atoi(cmp.Or(values.Get("skip"), "0")); err != nil || q.Skip < 0 {
		return q, badRequest("skip must be a number from 0 up")
	}
	if since := values.Get("since"); since != "" {
		if q.Since, err = time.Parse(time.RFC3339, since); err != nil {
			return q, badRequest("since is %.40q; want a time such as 2026-01-31T08:00:00Z", since)
		}
	}
	if hostlist := values.Get("nodes"); hostlist != "" {
		names, err := cluster.Expand(hostlist)
		if err != nil {
			return q, badRequest("nodes: %v", err)
		}
		q.Nodes = map[string]bool{}
		for _, name := range names {
			q.Nodes[strings.ToLower(name)] = true
		}
	}
	return q, nil
}

// writePage encodes one incident at a time, since 10,000 at once would take tens of megabytes.
func writePage(w io.Writer, page view.Page) error {
	frame, err := json.Marshal(view.Page{Incidents: []bus.Incident{}, Next: page.Next, Total: page.Total})
	if err != nil {
		return err
	}
	before, after, _ := strings.Cut(string(frame), "[]")
	out := bufio.NewWriter(w) // it keeps the first error for Flush
	fmt.Fprint(out, before, "[")
	for i := range page.Incidents {
		data, err := json.Marshal(&page.Incidents[i])
		if err != nil {
			return err
		}
		if i > 0 {
			fmt.Fprint(out, ",")
		}
		_, _ = out.Write(data)
	}
	fmt.Fprint(out, "]", after, "\n")
	return out.Flush()
}

// Filter picks incidents. What is empty picks all, except that State is then "open".
type Filter struct {
	State string
	// Nodes is a hostlist.
	Nodes, Rack, Playbook, Issue string
	Since                        time.Time
	Members                      bool
}

// Incidents reads every page of the incidents in a state, or "open" or "all".
func (c *Client) Incidents(ctx context.Context, state string, members bool) ([]bus.Incident, error) {
	return c.Find(ctx, Filter{State: state, Members: members})
}

// Find reads every page of the incidents that the filter picks.
func (c *Client) Find(ctx context.Context, f Filter) ([]bus.Incident, error) {
	query := url.Values{
		"state": {f.State}, "members": {strconv.FormatBool(f.Members)},
		"nodes": {f.Nodes}, "rack": {f.Rack}, "playbook": {f.Playbook}, "issue": {f.Issue},
	}
	if !f.Since.IsZero() {
		query.Set("since", f.Since.UTC().Format(time.RFC3339Nano))
	}
	incidents := []bus.Incident{}
	for {
		page, err := request[view.Page](ctx, c, http.MethodGet, "/api/v1/incidents?"+query.Encode(), nil)
		incidents = append(incidents, page.Incidents...)
		if err != nil || page.Next == "" {
			return incidents, err
		}
		query.Set("after", page.Next)
	}
}
