package agent

import (
	"maps"
	"time"
)

const (
	limitWindow = time.Minute
	maxPerAlert = 3
	// maxAlerts is more than there are kinds of Xid.
	maxAlerts = 256
)

// limiter counts each alert by itself, so that a flood of an application's Xid cannot crowd out a fatal one.
type limiter map[string]window

type window struct {
	began time.Time
	count int
}

func (l limiter) allow(key string, now time.Time) bool {
	maps.DeleteFunc(l, func(_ string, w window) bool { return now.Sub(w.began) >= limitWindow })
	w, known := l[key]
	if w.count >= maxPerAlert || (!known && len(l) >= maxAlerts) {
		return false
	}
	if !known {
		w.began = now
	}
	w.count++
	l[key] = w
	return true
}
