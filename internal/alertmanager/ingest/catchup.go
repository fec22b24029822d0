package ingest

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/prometheus/alertmanager/template"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/core"
	"github.com/nodemend/nodemend/internal/lib/lists"
	"github.com/nodemend/nodemend/internal/store"
	"github.com/nodemend/nodemend/responders/notify"
)

const maxReceivers = 16

// episode is one firing of one alert.
type episode struct {
	fingerprint string
	startMilli  int64
}

// Heard takes note of a stored webhook. Its receiver may be nodemend's own, and its group may have been cut.
func (w *Watcher) Heard(receiver string, delivery store.Delivery) {
	firing := slices.IndexFunc(delivery.Events, func(e bus.Event) bool { return e.Status == bus.Firing })
	w.mu.Lock()
	defer w.mu.Unlock()
	isNew := w.Receiver == "" && receiver != "" && firing >= 0 && !slices.Contains(w.receivers, receiver) && len(w.claims) < maxReceivers
	if isNew {
		w.claims[receiver] = delivery.Events[firing]
	}
	if isNew || delivery.Truncated > 0 {
		select {
		case w.soon <- struct{}{}:
		default:
		}
	}
}

// ownReceivers believes a webhook's receiver once this Alertmanager shows the same alert on its way
// there. A name alone could be that of another nodemend, or come from a body that was sent by hand.
func (w *Watcher) ownReceivers(ctx context.Context, claims map[string]bus.Event, alerts []notify.Firing) []string {
	if w.Receiver != "" {
		return []string{w.Receiver}
	}
	known := w.receivers
	for _, receiver := range slices.Sorted(maps.Keys(claims)) {
		sent := claims[receiver]
		confirms := func(a notify.Firing) bool {
			return startOf(a.StartsAt, a.Annotations).UnixMilli() == sent.At.UnixMilli() && maps.Equal(a.Labels, sent.Labels) && slices.Contains(a.Receivers, receiver)
		}
		if !slices.Contains(known, receiver) && slices.ContainsFunc(alerts, confirms) {
			known = lists.Last(append(slices.Clone(known), receiver), maxReceivers)
			w.Log.Info().Str("receiver", receiver).Msg("this is nodemend's receiver in Alertmanager, so its missed alerts are caught up on")
			w.Tell(ctx, core.Receivers(known))
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.receivers = known
	return known
}

// catchUp stores, once each, the alerts that Alertmanager would have sent by now. The core knows those
// that it did send as repeats.
func (w *Watcher) catchUp(ctx context.Context) error {
	w.mu.Lock()
	claims := w.claims
	w.claims = map[string]bus.Event{}
	w.mu.Unlock()

	members, membersErr := w.API.Members(ctx)
	if len(members) == 0 {
		return membersErr
	}
	alerts, alertsErr := w.API.Alerts(ctx)
	w.view.Store(&reading{Members: members, Alerts: alerts})
	delays, err := delaysOf(members)
	if err != nil {
		return err
	}
	if _, routed := delays[w.Receiver]; w.Receiver != "" && !routed {
		return fmt.Errorf("no route leads to the receiver %q; see alertmanager.receiver", w.Receiver)
	}
	receivers := w.ownReceivers(ctx, claims, alerts)
	for _, receiver := range receivers {
		timed := delays[receiver].timed
		if timed && !w.timed[receiver] {
			w.Log.Warn().Str("receiver", receiver).Msg("a route to it has time intervals, so its missed alerts are not caught up on")
		}
		w.timed[receiver] = timed
	}

	now := time.Now().UTC()
	// After its own start Alertmanager waits again, and what inhibits an alert may not have come back yet.
	started := slices.MaxFunc(members, func(a, b notify.Member) int { return a.Started.Compare(b.Started) }).Started
	delivery, taken := store.Delivery{Source: source, ReceivedAt: now}, map[episode]bool{}
	// Members can differ on when an alert began. With one away, another's later start would pass for a new alert.
	doubtful := map[string]bool{}
	if alertsErr != nil {
		for key := range w.taken {
			taken[key], doubtful[key.fingerprint] = true, true
		}
	}
	for _, alert := range alerts {
		isDue := func(receiver string) bool {
			d, routed := delays[receiver]
			return routed && !d.timed && slices.Contains(alert.Receivers, receiver) && now.Sub(alert.StartsAt) >= d.wait && now.Sub(started) >= d.wait
		}
		if alert.Suppressed || doubtful[alert.Fingerprint] || core.IsOwnAlert(alert.Labels) || !slices.ContainsFunc(receivers, isDue) {
			continue
		}
		key := episode{alert.Fingerprint, alert.StartsAt.UnixMilli()}
		taken[key] = true
		if !w.taken[key] {
			addAlert(&delivery, alert, bus.Firing)
		}
	}
	muted := w.muted
	if membersErr == nil && alertsErr == nil {
		muted = mutedAmong(alerts, receivers, members)
		for _, alert := range w.endedMuted(ctx, alerts) {
			addAlert(&delivery, alert, bus.Resolved)
		}
	}
	if len(delivery.Events)+delivery.RejectedCount > 0 {
		if err := w.Sink.Append(ctx, delivery); err != nil {
			return err
		}
	}
	w.taken, w.muted = taken, muted
	return cmp.Or(membersErr, alertsErr)
}

// addAlert goes by way of a webhook's form, so that both ways give the same event under the same limits.
func addAlert(delivery *store.Delivery, alert notify.Firing, status bus.Status) {
	sent := template.Alert{Status: string(status), Labels: alert.Labels, Annotations: alert.Annotations, StartsAt: alert.StartsAt}
	if status == bus.Resolved {
		sent.EndsAt = alert.EndsAt
	}
	raw, encodeErr := json.Marshal(sent)
	event, err := decodeAlert(raw, delivery.ReceivedAt)
	if err = errors.Join(encodeErr, err); err != nil {
		delivery.Reject(fmt.Sprintf("the alert %.60q of its list: %v", alert.Labels["alertname"], err))
		return
	}
	delivery.Events = append(delivery.Events, event)
}
