package ingest

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/nodemend/nodemend/internal/core"
	"github.com/nodemend/nodemend/internal/lib/times"
	"github.com/nodemend/nodemend/responders/notify"
)

// mutedAlerts are those for nodemend that were silenced or inhibited at the last full reading.
// Alertmanager sends no webhook when one of them ends.
type mutedAlerts struct {
	byFingerprint map[string]notify.Firing
	// members were read before the alerts.
	members []notify.Member
	seenAt  time.Time
}

func mutedAmong(alerts []notify.Firing, receivers []string, members []notify.Member) mutedAlerts {
	muted := mutedAlerts{map[string]notify.Firing{}, members, time.Now().UTC()}
	isOwn := func(receiver string) bool { return slices.Contains(receivers, receiver) }
	for _, alert := range alerts {
		if alert.Suppressed && !core.IsOwnAlert(alert.Labels) && slices.ContainsFunc(alert.Receivers, isOwn) {
			muted.byFingerprint[alert.Fingerprint] = alert
		}
	}
	return muted
}

// endedMuted returns the muted alerts that no member lists any more. A restart also empties the list,
// so there are none unless every member has run all along.
func (w *Watcher) endedMuted(ctx context.Context, listed []notify.Firing) (ended []notify.Firing) {
	gone := maps.Clone(w.muted.byFingerprint)
	for _, alert := range listed {
		delete(gone, alert.Fingerprint)
	}
	if len(gone) == 0 {
		return nil
	}
	members, err := w.API.Members(ctx)
	if err != nil || !slices.EqualFunc(members, w.muted.members, func(a, b notify.Member) bool { return a.Started.Equal(b.Started) }) {
		return nil
	}
	for _, fingerprint := range slices.Sorted(maps.Keys(gone)) {
		// The earliest end that it can have had, which spares an alert that has begun again since.
		alert := gone[fingerprint]
		alert.EndsAt = times.Latest(alert.StartsAt, w.muted.seenAt)
		ended = append(ended, alert)
	}
	return ended
}
