package backtest

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/controller/journal"
	"github.com/nodemend/nodemend/internal/controller/report"
	"github.com/nodemend/nodemend/internal/lib/text"
)

// The defaults of [Prometheus].
const (
	DefaultStep = time.Minute
	DefaultGap  = 2 * time.Minute
)

const (
	// pointsAtOnce is well within Prometheus's limit of 11,000, and keeps the answer of a storm small.
	pointsAtOnce = 1440
	fewestPoints = 10
	maxPoints    = 1_000_000
)

// Prometheus says where and how to read alerts from a Prometheus-compatible API.
type Prometheus struct {
	URL, TokenFile, CAFile string
	// Headers are sent with each query.
	Headers map[string]string
	// Labels, each name=value, pick one cluster's series.
	Labels []string
	// Step is the resolution, in whole seconds. Gaps up to Gap count as still firing.
	Step, Gap time.Duration
}

// stretch is the first and the last step at which an alert fired without a break.
type stretch struct{ first, last time.Time }

type alertSeries struct {
	labels    map[string]string
	stretches []stretch
}

type alertsReader struct {
	Prometheus
	client   *queryClient
	matchers []string
	alerts   map[string]*alertSeries
	// firing has the steps at which any alert fired, in seconds.
	firing map[int64]bool
}

var labelName = regexp.MustCompile(`^[a-zA-Z_][a-zA-Z0-9_]*$`)

// ReadPrometheus reads which alerts fired in the period from the ALERTS series, and returns them as events.
func ReadPrometheus(ctx context.Context, s Prometheus, period report.Period) (*History, error) {
	if s.Step < time.Second || s.Step%time.Second != 0 || s.Gap < 0 {
		return nil, errors.New("--step must be a whole number of seconds, and --gap must not be negative")
	}
	if period.Until.Sub(period.Since)/s.Step > maxPoints {
		return nil, fmt.Errorf("the period has over %d steps of %s; shorten it, or raise --step", maxPoints, text.Duration(s.Step))
	}
	c, err := newQueryClient(s)
	if err != nil {
		return nil, err
	}
	r := &alertsReader{Prometheus: s, client: c, alerts: map[string]*alertSeries{}, firing: map[int64]bool{}}
	for _, label := range s.Labels {
		name, value, found := strings.Cut(label, "=")
		if !found || !labelName.MatchString(name) {
			return nil, fmt.Errorf("--label has %.60q; want name=value", label)
		}
		r.matchers = append(r.matchers, name+"="+strconv.Quote(strings.Trim(value, `"`)))
	}
	h, err := r.read(ctx, period)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", c.base, err)
	}
	return h, nil
}

func (r *alertsReader) selector(metric string, more ...string) string {
	return metric + "{" + strings.Join(append(more, r.matchers...), ",") + "}"
}

func (r *alertsReader) read(ctx context.Context, period report.Period) (*History, error) {
	// Round steps give the same events from one run to the next.
	first, last := period.Since.Truncate(r.Step), period.Until.Truncate(r.Step)
	for from, points := first, pointsAtOnce; !from.After(last); {
		to := from.Add(time.Duration(points-1) * r.Step)
		if to.After(last) {
			to = last
		}
		switch err := r.readChunk(ctx, from, to); {
		case err == nil:
			from = to.Add(r.Step)
		case errors.Is(err, errTooMuch) && points > fewestPoints:
			points /= 2
		default:
			return nil, err
		}
	}
	if len(r.alerts) == 0 {
		return nil, fmt.Errorf("it has no %s from %s to %s; does it evaluate your alerting rules, or get their results?",
			r.selector("ALERTS", `alertstate="firing"`), text.Time(first), text.Time(last))
	}
	outages, err := r.bridgeOutages(ctx)
	if err != nil {
		return nil, err
	}
	h := r.history(first, last)
	if outages > 0 {
		h.Assumptions = append(h.Assumptions, fmt.Sprintf("Prometheus has no data for %s; the alerts that fired on both sides of one went on.", text.Count(outages, "outage")))
	}
	h.Nodes, h.NodesFrom, err = r.countNodes(ctx, last)
	return h, err
}

func (r *alertsReader) readChunk(ctx context.Context, from, to time.Time) error {
	// A plain selector would miss an alert that starts and ends between two steps.
	query := fmt.Sprintf("max_over_time(%s[%ds])", r.selector("ALERTS", `alertstate="firing"`), r.Step/time.Second)
	found, err := r.client.ask(ctx, "query_range", url.Values{
		"query": {query}, "start": {seconds(from)}, "end": {seconds(to)}, "step": {strconv.Itoa(int(r.Step / time.Second))},
	})
	for _, s := range found {
		delete(s.Labels, "__name__")
		delete(s.Labels, "alertstate")
		key := fmt.Sprintf("%q", s.Labels)
		if r.alerts[key] == nil {
			r.alerts[key] = &alertSeries{labels: s.Labels}
		}
		for _, point := range s.Points {
			at := point.At.Truncate(time.Second).UTC()
			r.firing[at.Unix()] = true
			r.alerts[key].add(at, r.Step+r.Gap)
		}
	}
	return err
}

func (a *alertSeries) add(at time.Time, within time.Duration) {
	if n := len(a.stretches); n > 0 && at.Sub(a.stretches[n-1].last) <= within {
		a.stretches[n-1].last = at
	} else {
		a.stretches = append(a.stretches, stretch{at, at})
	}
}

func (r *alertsReader) history(first, last time.Time) *History {
	h := &History{Since: first, Until: last}
	atStart, refused, earliest := 0, 0, last
	for _, key := range slices.Sorted(maps.Keys(r.alerts)) {
		a := r.alerts[key]
		for _, s := range a.stretches {
			event := bus.Event{At: s.first, Name: a.labels["alertname"], Status: bus.Firing, Labels: a.labels}
			if event.Validate() != nil {
				refused++
				continue
			}
			h.Add(journal.Event{Event: event})
			if !s.first.After(first.Add(r.Gap)) {
				atStart++
			}
			if s.first.Before(earliest) {
				earliest = s.first
			}
			event.At, event.Status = s.last.Add(r.Step), bus.Resolved
			if last.Sub(s.last) > r.Gap {
				h.Add(journal.Event{Event: event})
			}
		}
	}
	h.Finish()
	h.Assumptions = append(h.Assumptions, fmt.Sprintf(
		"Alerts are read from ALERTS in steps of %s. Gaps of up to %s count as still firing. Pending alerts do not count; silences and routes are not known, so every firing one does.",
		text.Duration(r.Step), text.Duration(r.Gap)))
	if atStart > 0 {
		h.Assumptions = append(h.Assumptions, fmt.Sprintf("What was firing already (%s) starts with the period, all at once.", text.Count(atStart, "alert")))
	}
	if earliest.Sub(first) > last.Sub(first)/4 {
		h.Assumptions = append(h.Assumptions, "No alert is known before "+text.Time(earliest)+"; Prometheus may keep no more.")
	}
	if refused > 0 {
		h.Assumptions = append(h.Assumptions, fmt.Sprintf("Left out for having no name, or more labels than nodemend takes: %s.", text.Count(refused, "alert")))
	}
	return h
}

// countNodes asks the exporters that a GPU cluster has, the surest first.
func (r *alertsReader) countNodes(ctx context.Context, at time.Time) (nodes int, from string, err error) {
	for _, source := range []struct{ metric, by string }{
		{"DCGM_FI_DEV_GPU_TEMP", "Hostname, hostname"}, {"slurm_node_cpus", "node"}, {"node_uname_info", "nodename"},
	} {
		query := fmt.Sprintf("count(count by (%s) (%s))", source.by, r.selector(source.metric))
		if nodes, err = r.client.count(ctx, query, at); nodes > 0 || err != nil {
			return nodes, "those that have " + source.metric, err
		}
	}
	return 0, "", nil
}
