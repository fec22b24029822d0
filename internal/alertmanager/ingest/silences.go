package ingest

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/nodemend/nodemend/internal/core"
	"github.com/nodemend/nodemend/internal/core/inhibit"
	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/responders/notify"
)

// followSilences reads at an interval, and when it is asked to. One reading answers all who wait for it.
func (w *Watcher) followSilences(ctx context.Context) {
	for {
		var waiting []chan struct{}
		select {
		case <-ctx.Done():
			return
		case <-time.After(silencesEvery):
		case read := <-w.asked:
			waiting = append(waiting, read)
		}
		waiting = append(waiting, w.othersAsking()...)
		if err := w.readSilences(ctx, func(input core.Input) { w.TellAndWait(ctx, input) }); ctx.Err() == nil {
			w.record(&w.silencesErr, err)
		}
		for _, read := range waiting {
			close(read)
		}
	}
}

func (w *Watcher) othersAsking() (waiting []chan struct{}) {
	for {
		select {
		case read := <-w.asked:
			waiting = append(waiting, read)
		default:
			return waiting
		}
	}
}

// RefreshSilences returns once the core knows every silence that was made before the call. An Alertmanager
// that is slow holds it up for a second at most, and one that is known to be unreachable not at all.
func (w *Watcher) RefreshSilences(ctx context.Context) {
	w.mu.Lock()
	unreachable := w.silencesErr != nil
	w.mu.Unlock()
	if unreachable {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, refreshPatience)
	defer cancel()
	read := make(chan struct{})
	select {
	case w.asked <- read:
	case <-ctx.Done():
	}
	select {
	case <-read:
	case <-ctx.Done():
	}
}

// readSilences tells the core of any change. While a member does not answer, a silence that the
// others do not list may be its own, and is kept.
func (w *Watcher) readSilences(ctx context.Context, tell func(core.Input)) error {
	listed, err := w.API.Silences(ctx)
	var current []inhibit.Silence
	mentioned := map[string]bool{}
	for _, s := range listed {
		mentioned[s.ID] = true
		if s.Status.State != "expired" {
			current = append(current, silenceOf(s))
		}
	}
	for _, s := range w.silences {
		if err != nil && !mentioned[s.ID] && time.Now().Before(s.Until) {
			current = append(current, s)
		}
	}
	slices.SortFunc(current, func(a, b inhibit.Silence) int { return cmp.Compare(a.ID, b.ID) })
	if !slices.EqualFunc(current, w.silences, inhibit.Silence.Equal) {
		w.silences = current
		tell(core.Silences{All: current})
	}
	return err
}

func silenceOf(s notify.Silence) inhibit.Silence {
	silence := inhibit.Silence{
		ID: text.Line(s.ID, 64), By: text.Line(s.CreatedBy, 80), Comment: text.Line(s.Comment, 300),
		From: s.StartsAt.UTC(), Until: s.EndsAt.UTC(), Pending: s.Status.State == "pending",
	}
	for _, m := range s.Matchers {
		silence.Matchers = append(silence.Matchers, inhibit.Matcher{Name: m.Name, Value: m.Value, Regex: m.IsRegex, Not: m.IsEqual != nil && !*m.IsEqual})
	}
	return silence
}

// ReadSilences reads once, with no server. If some members fail, it gives the others' silences and the error.
func ReadSilences(ctx context.Context, api API) (silences core.Silences, err error) {
	w := NewWatcher(WatcherOptions{API: api}, nil, nil)
	err = w.readSilences(ctx, func(core.Input) {})
	return core.Silences{All: w.silences}, err
}
