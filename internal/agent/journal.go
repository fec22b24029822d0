package agent

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/lib/wholefile"
)

const (
	journalFile    = "findings.json"
	journalVersion = 1
	// maxUnsent bounds the findings that wait for NATS.
	maxUnsent = 500
)

// journal is all that must outlive the process. It is one file, so that a finding and the place in the
// kernel log that it came from are never out of step.
type journal struct {
	path string
	log  zerolog.Logger
	// added wakes the sender.
	added chan struct{}

	mu      sync.Mutex
	state   journalState
	limiter limiter
	clock   controllerClock
}

type journalState struct {
	Version int `json:"version"`
	// Unsent holds the findings that the controller has not acknowledged, oldest first.
	Unsent []unsentFinding `json:"unsent,omitempty"`
	// Open holds the alerts that are yet to be resolved, by alertKey. Their times are the node's.
	Open map[string]bus.Event `json:"open,omitempty"`
	Boot bootNotes            `json:"boot"`
}

type unsentFinding struct {
	bus.Event
	// Dated is set once the time is by the controller's clock. It then stays, so a finding that is sent twice is one.
	Dated bool `json:"dated,omitempty"`
}

// bootNotes is what holds for one boot only.
type bootNotes struct {
	ID string `json:"id"`
	// NextRecord is the sequence number of the first record of the kernel log that may still be raised.
	NextRecord uint64 `json:"next_record"`
	// ReadUntil is an uptime before which no record that is still unread was written.
	ReadUntil   time.Duration `json:"read_until,omitempty"`
	PortsSeenUp []string      `json:"ports_seen_up,omitempty"`
	IPoIBSeenUp []string      `json:"ipoib_seen_up,omitempty"`
	GPUsSeen    int           `json:"gpus_seen,omitempty"`
}

// openJournal gives fresh if it found no stored findings, and so cannot tell what has been raised before.
func openJournal(dir, bootID string, log zerolog.Logger) (j *journal, fresh bool, err error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, false, fmt.Errorf("create state_dir: %w", err)
	}
	j = &journal{path: filepath.Join(dir, journalFile), log: log, added: make(chan struct{}, 1), limiter: limiter{}}
	data, err := os.ReadFile(j.path)
	fresh = errors.Is(err, os.ErrNotExist)
	if err != nil && !fresh {
		return nil, false, err
	}
	if !fresh && (json.Unmarshal(data, &j.state) != nil || j.state.Version != journalVersion) {
		log.Warn().Str("file", j.path).Msg("the stored findings are unreadable, and are dropped")
		j.state, fresh = journalState{}, true
	}
	j.state.Version = journalVersion
	if j.state.Open == nil {
		j.state.Open = map[string]bus.Event{}
	}
	if j.state.Boot.ID != bootID {
		j.state.Boot = bootNotes{ID: bootID}
	}
	return j, fresh, nil
}

func alertKey(e bus.Event) string { return fmt.Sprint(e.Name, e.Labels) }

func (j *journal) boot() bootNotes {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.state.Boot
}

func (j *journal) note(edit func(*bootNotes)) {
	j.mu.Lock()
	defer j.mu.Unlock()
	edit(&j.state.Boot)
	j.save()
}

// logged takes a finding from a record of the kernel log. It reports whether that is a new alert.
func (j *journal) logged(sequence uint64, finding bus.Event) bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	if sequence < j.state.Boot.NextRecord {
		return false
	}
	j.state.Boot.NextRecord = sequence + 1
	if !j.limiter.allow(alertKey(finding), time.Now()) {
		return false
	}
	j.add(finding)
	j.save()
	return true
}

// settle takes all the alerts of this name that fire now. It raises the new ones, and resolves those that are missing.
// One that the limiter holds back is raised by a later call, if it lasts.
func (j *journal) settle(name string, firing []bus.Event) {
	j.mu.Lock()
	defer j.mu.Unlock()
	now, changed, ended := time.Now(), false, maps.Clone(j.state.Open)
	for _, finding := range firing {
		key := alertKey(finding)
		delete(ended, key)
		if _, open := j.state.Open[key]; !open && j.limiter.allow(key, now) {
			finding.At, finding.Status = now, bus.Firing
			j.state.Open[key], changed = finding, true
			j.add(finding)
		}
	}
	for key, alert := range ended {
		if alert.Name == name {
			delete(j.state.Open, key)
			j.add(bus.Event{At: now, Name: name, Status: bus.Resolved, Labels: alert.Labels})
			changed = true
		}
	}
	if changed {
		j.save()
	}
}

func (j *journal) openAlert(like bus.Event) (bus.Event, bool) {
	j.mu.Lock()
	defer j.mu.Unlock()
	alert, open := j.state.Open[alertKey(like)]
	return alert, open
}

func (j *journal) openAlerts(name string) []bus.Event {
	j.mu.Lock()
	defer j.mu.Unlock()
	return slices.DeleteFunc(slices.Collect(maps.Values(j.state.Open)), func(e bus.Event) bool { return e.Name != name })
}

func (j *journal) add(finding bus.Event) {
	j.log.Info().Str("alert", finding.Name).Str("status", string(finding.Status)).Interface("labels", finding.Labels).Msg(finding.Summary)
	unsent := unsentFinding{Event: finding}
	unsent.At, unsent.Dated = j.clock.convert(finding.At)
	j.state.Unsent = append(j.state.Unsent, unsent)
	if len(j.state.Unsent) > maxUnsent {
		i := mostDispensable(j.state.Unsent)
		j.log.Warn().Str("alert", j.state.Unsent[i].Name).Msg("too many findings wait for NATS, so an old one is dropped")
		j.state.Unsent = slices.Delete(j.state.Unsent, i, i+1)
	}
	wake(j.added)
}

// noteClock takes a reading of the controller's clock, and dates the findings that have waited for one.
func (j *journal) noteClock(reading, asked, answered time.Time) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.clock.note(reading, asked, answered)
	changed := false
	for i := range j.state.Unsent {
		if finding := &j.state.Unsent[i]; !finding.Dated {
			finding.At, finding.Dated = j.clock.convert(finding.At)
			changed = true
		}
	}
	if changed {
		j.save()
		wake(j.added)
	}
}

// mostDispensable picks the oldest finding that a later one of the same alert follows, or else the oldest.
func mostDispensable(findings []unsentFinding) int {
	later, pick := map[string]bool{}, 0
	for i, finding := range slices.Backward(findings) {
		key := alertKey(finding.Event)
		if later[key] {
			pick = i
		}
		later[key] = true
	}
	return pick
}

func (j *journal) oldestUnsent() (unsentFinding, bool) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if len(j.state.Unsent) == 0 {
		return unsentFinding{}, false
	}
	return j.state.Unsent[0], true
}

// sent forgets a finding, unless the bound has dropped it meanwhile.
func (j *journal) sent(finding bus.Event) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if all := j.state.Unsent; len(all) > 0 && all[0].At.Equal(finding.At) && all[0].Status == finding.Status && alertKey(all[0].Event) == alertKey(finding) {
		j.state.Unsent = slices.Delete(all, 0, 1)
		j.save()
	}
}

func (j *journal) flush() {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.save()
}

// save only logs a failure: a node whose disk is full must still be heard.
func (j *journal) save() {
	data, err := json.Marshal(j.state)
	if err == nil {
		err = wholefile.WritePrivate(j.path, data)
	}
	if err != nil {
		j.log.Error().Err(err).Msg("the findings are kept in memory only")
	}
}
