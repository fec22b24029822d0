package agent

import (
	"time"

	"github.com/nodemend/nodemend/internal/probe"
)

// busWatch notices a GPU leaving the PCI bus. That is only ground for a count: a reset looks the same.
type busWatch struct {
	// pause keeps a GPU that comes and goes from having nvidia-smi run without end.
	pause     time.Duration
	answering map[string]bool
	reported  map[string]time.Time
}

func newBusWatch(pause time.Duration) *busWatch {
	return &busWatch{pause: pause, reported: map[string]time.Time{}}
}

// lostOne reports whether a GPU that answered at the last look no longer does.
func (w *busWatch) lostOne(files map[string]string, now time.Time) (lost bool) {
	before := w.answering
	var driverLoaded bool
	// nvidia-smi would load the driver again, while somebody is replacing it.
	w.answering, driverLoaded = probe.GPUsOnBus(files)
	if !driverLoaded {
		return false
	}
	for address := range before {
		if !w.answering[address] && now.Sub(w.reported[address]) >= w.pause {
			w.reported[address], lost = now, true
		}
	}
	return lost
}
