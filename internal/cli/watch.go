package cli

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/cli/render"
	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/server/api"
)

// watchOverlap is how far back the first request reaches. A change's time is taken before its commit,
// which may be slow, and from the server's clock, which may differ from this machine's.
const watchOverlap = time.Minute

// watcher tells which incidents have news.
type watcher struct {
	state string
	// since is the time of the latest change seen.
	since time.Time
	seen  map[string]bus.Incident
}

// watch lists the incidents, and then prints each change. It outlasts a restart of the server.
func watch(cmd *cobra.Command, client *api.Client, filter api.Filter, asJSON bool) error {
	ctx := cmd.Context()
	out := forPeople(cmd)
	lines := json.NewEncoder(cmd.OutOrStdout())
	w := &watcher{state: filter.State, since: time.Now().Add(-watchOverlap), seen: map[string]bus.Incident{}}
	recent := func() ([]bus.Incident, error) {
		changed := filter
		changed.State, changed.Since = "all", w.since
		return client.Find(ctx, changed)
	}
	old, err := recent()
	if err != nil {
		return err
	}
	w.news(old)
	news, err := client.Find(ctx, filter)
	if err != nil {
		return err
	}
	for _, incident := range news {
		w.seen[incident.ID] = incident
	}
	if !asJSON {
		render.Incidents(out, news, time.Now())
		news = nil
	}
	unreachable := false
	for {
		for _, incident := range news {
			if !asJSON {
				render.Change(out, incident)
			} else if err := lines.Encode(incident); err != nil {
				return err
			}
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(followEvery):
		}
		changed, err := recent()
		news = nil
		if err == nil {
			news = w.news(changed)
		} else if !unreachable && ctx.Err() == nil {
			cmd.PrintErrln(text.Printable(err.Error()) + "; still watching")
		}
		unreachable = err != nil
	}
}

// news keeps the incidents that have changed in what a line shows, and are or were in the state that is watched.
func (w *watcher) news(incidents []bus.Incident) (news []bus.Incident) {
	watched := func(i bus.Incident) bool { return w.state == "open" || w.state == "all" || w.state == string(i.State) }
	for _, incident := range incidents {
		before, known := w.seen[incident.ID]
		same := before.State == incident.State && before.Reason == incident.Reason && before.Issue == incident.Issue
		if !same && (watched(incident) || (known && watched(before))) {
			news = append(news, incident)
		}
		w.seen[incident.ID] = incident
		if incident.UpdatedAt.After(w.since) {
			w.since = incident.UpdatedAt
		}
	}
	for id, incident := range w.seen {
		if incident.State == bus.Closed && incident.UpdatedAt.Before(w.since) {
			delete(w.seen, id)
		}
	}
	slices.SortStableFunc(news, func(a, b bus.Incident) int { return a.UpdatedAt.Compare(b.UpdatedAt) })
	return news
}
