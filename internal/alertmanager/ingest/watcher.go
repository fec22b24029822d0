package ingest

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/controller/view"
	"github.com/nodemend/nodemend/internal/core"
	"github.com/nodemend/nodemend/internal/core/inhibit"
	"github.com/nodemend/nodemend/responders/notify"
)

const (
	silencesEvery = 2 * time.Second
	alertsEvery   = 10 * time.Second
	// minAlertsGap keeps a storm of cut groups from crowding Alertmanager.
	minAlertsGap = time.Second
	// firstReadPatience is how long a start waits for the silences that were made while nodemend was down.
	firstReadPatience = 3 * time.Second
	// refreshPatience is how long an action waits for the latest silences.
	refreshPatience = time.Second
)

// API reads Alertmanager, as a [notify.Reader] does.
type API interface {
	Alerts(context.Context) ([]notify.Firing, error)
	Silences(context.Context) ([]notify.Silence, error)
	Members(context.Context) ([]notify.Member, error)
}

// WatcherOptions holds a [Watcher]'s parts.
type WatcherOptions struct {
	API  API
	Sink Appender
	// Tell hands the core an input. TellAndWait also waits until the core has taken it, so it is not for Start.
	Tell, TellAndWait func(context.Context, core.Input)
	// Receiver is nodemend's own. If it is empty, it is learned from the webhooks.
	Receiver string
	Log      zerolog.Logger
}

// reading is Alertmanager as it was last read.
type reading struct {
	Members []notify.Member
	Alerts  []notify.Firing
}

// Watcher follows Alertmanager's silences, and catches up on the alerts that no webhook brought.
type Watcher struct {
	WatcherOptions
	// soon brings the next reading of the alerts forward.
	soon chan struct{}
	// asked takes a channel to close after the next reading of the silences.
	asked chan chan struct{}
	view  atomic.Pointer[reading]
	// Each of these belongs to one loop.
	silences []inhibit.Silence
	taken    map[episode]bool
	timed    map[string]bool
	muted    mutedAlerts

	mu        sync.Mutex
	receivers []string
	// claims has a firing alert from each webhook whose receiver is not known yet.
	claims                 map[string]bus.Event
	silencesErr, alertsErr error
	link                   view.Link
}

// NewWatcher takes what an earlier run stored. It contacts nothing.
func NewWatcher(o WatcherOptions, silences []inhibit.Silence, receivers []string) *Watcher {
	w := &Watcher{
		WatcherOptions: o, silences: silences, receivers: receivers, soon: make(chan struct{}, 1), asked: make(chan chan struct{}),
		claims: map[string]bus.Event{}, timed: map[string]bool{}, link: view.Link{Name: "alertmanager-read", Up: true},
	}
	w.view.Store(&reading{})
	return w
}

// Start reads the silences once. Call it before the controller runs.
func (w *Watcher) Start(ctx context.Context) {
	brief, cancel := context.WithTimeout(ctx, firstReadPatience)
	defer cancel()
	w.record(&w.silencesErr, w.readSilences(brief, func(input core.Input) { w.Tell(ctx, input) }))
}

// Run reads until ctx ends.
func (w *Watcher) Run(ctx context.Context) {
	var loops sync.WaitGroup
	loops.Go(func() { w.followSilences(ctx) })
	for ctx.Err() == nil {
		if err := w.catchUp(ctx); ctx.Err() == nil {
			w.record(&w.alertsErr, err)
		}
		pause(ctx, minAlertsGap, nil)
		pause(ctx, alertsEvery-minAlertsGap, w.soon)
	}
	loops.Wait()
}

func pause(ctx context.Context, d time.Duration, sooner <-chan struct{}) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	case <-sooner:
	}
}

// View returns the last reading, which the caller must not change.
func (w *Watcher) View() ([]notify.Member, []notify.Firing) {
	last := w.view.Load()
	return last.Members, last.Alerts
}

// Link says how the last readings went.
func (w *Watcher) Link() view.Link {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.link
}

// record logs only the start and the end of an outage.
func (w *Watcher) record(slot *error, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	*slot = err
	if err == nil {
		err = cmp.Or(w.silencesErr, w.alertsErr)
	}
	if !w.link.Record(err, time.Now().UTC()) {
		return
	}
	if err != nil {
		w.Log.Warn().Err(err).Msg("Alertmanager cannot be read; the silences that are known hold until their ends")
	} else {
		w.Log.Info().Msg("Alertmanager can be read again")
	}
}
