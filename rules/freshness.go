package rules

import (
	"time"

	"github.com/nodemend/nodemend/bus"
)

const (
	// PassLasts is how long checks that passed are ground for an undrain.
	PassLasts = 5 * time.Minute
	// MaxRegroupings is how often a fault may be blamed on a filesystem that then passes its checks.
	MaxRegroupings = 3
)

// FailureLasts is how long a failed check is ground for a remedy. For storage that is short, since
// an outage can begin while a remedy waits.
func (p *Playbook) FailureLasts() time.Duration {
	if p.GroupsBy(bus.ScopeFilesystem) {
		return 3 * time.Minute
	}
	return time.Hour
}
