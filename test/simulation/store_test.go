package simulation

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"hash/crc32"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/core"
	"github.com/nodemend/nodemend/internal/lib/lease"
	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/internal/store"
)

// disk is what NATS holds. As there, a write is taken only if nothing has been written since the writer's last.
type disk struct {
	sequence   uint64
	records    []*stored // oldest commit first
	checkpoint store.Checkpoint
	events     []store.Delivery
	awayUntil  time.Time
	// versions are kept only by a seed that may damage the store, and loss is set until the next commit.
	versions []version
	loss     store.Loss
	// sum covers every byte that was ever committed.
	sum uint32
}

type stored struct {
	store.Record
	decoded *bus.Change
}

func (s *stored) isIncident() bool { return !s.Machine && !store.IsRecovery(s.ID) }

func (s *stored) mentions(text string) bool { return bytes.Contains(s.Data, []byte(text)) }

func (s *stored) change() *bus.Change {
	if s.decoded == nil {
		s.decoded = &bus.Change{}
		if err := json.Unmarshal(s.Data, s.decoded); err != nil {
			panic(err)
		}
	}
	return s.decoded
}

func (d *disk) put(r store.Record) *stored {
	for i, old := range d.records {
		if old.ID == r.ID && old.Machine == r.Machine {
			d.records = append(d.records[:i], d.records[i+1:]...)
			break
		}
	}
	latest := &stored{Record: r}
	d.records, d.sum = append(d.records, latest), crc32.Update(d.sum, crc32.IEEETable, slices.Concat(r.Data, r.Private))
	return latest
}

// published is the incidents as people and other tools are shown them.
func (d *disk) published() (all []*bus.Incident) {
	for _, s := range d.records {
		if s.isIncident() {
			all = append(all, &s.change().Incident)
		}
	}
	return all
}

func (d *disk) open() (open []*bus.Incident) {
	for _, incident := range d.published() {
		if incident.State != bus.Closed {
			open = append(open, incident)
		}
	}
	return open
}

// openOn returns the node's open incident, or nil.
func (d *disk) openOn(node string) *bus.Incident {
	named := []byte(`"node":"` + node + `"`)
	for _, s := range d.records {
		if s.isIncident() && bytes.Contains(s.Data, named) && s.change().Node == node && s.change().State != bus.Closed {
			return &s.change().Incident
		}
	}
	return nil
}

// orderBehind returns the id of the node's requeue that has asked for a job's restart, or "" if a fault has.
func (d *disk) orderBehind(call step.Request) string {
	for _, s := range d.records {
		if store.IsRecovery(s.ID) && strings.HasPrefix(call.ID, s.ID+"/") {
			recovery, err := core.DecodeRecovery(s.Data, s.Private)
			if err != nil {
				panic(err)
			}
			return recovery.Private.Cause.Order
		}
	}
	return ""
}

func (d *disk) hasOpenFault(node, issue string) bool {
	incident := d.openOn(node)
	return incident != nil && hasFault(incident, issue)
}

func (d *disk) holds(text string) bool {
	for _, s := range d.records {
		if s.isIncident() && s.mentions(text) {
			return true
		}
	}
	return false
}

// connection is one term's controller.Store.
type connection struct{ *term }

var errNotSimulated = errors.New("the simulation does not read this back")

func (connection) Follow(context.Context, uint64, chan<- store.Delivery) error {
	return errNotSimulated
}
func (connection) History(context.Context, string) ([][]byte, error)     { return nil, errNotSimulated }
func (connection) LastChange(context.Context, string) ([]byte, error)    { return nil, errNotSimulated }
func (connection) AppendJournal(context.Context, []byte) error           { return nil }
func (connection) ReadJournal(context.Context, func([]byte) error) error { return errNotSimulated }

func (connection) ReadEvents(context.Context, uint64, func(store.Delivery) error) error {
	return errNotSimulated
}

func (c connection) Connected() bool { return !c.connectedAt().After(c.now) }

func (c connection) await() {
	for !c.Connected() {
		c.sleep(c.connectedAt().Sub(c.now))
	}
}

func (c connection) Claim(_ context.Context, each func(store.Record) error) (store.Checkpoint, error) {
	c.sleep(c.between(time.Millisecond, 200*time.Millisecond))
	if c.await(); c.fence != c.disk.sequence {
		return store.Checkpoint{}, store.ErrFenced
	}
	for _, s := range c.disk.records {
		if err := each(s.Record); err != nil {
			return store.Checkpoint{}, err
		}
	}
	checkpoint := c.disk.checkpoint
	checkpoint.Loss = c.disk.loss
	return checkpoint, nil
}

// isHeartbeat reports whether a commit changes nothing but the notes of the clock.
func (d *disk) isHeartbeat(records []store.Record, checkpoint store.Checkpoint) bool {
	if len(records) > 0 || checkpoint.Cursor != d.checkpoint.Cursor {
		return false
	}
	var before, after core.Notes
	if json.Unmarshal(d.checkpoint.Data, &before) != nil || json.Unmarshal(checkpoint.Data, &after) != nil || before.Clock.Heartbeat.Equal(after.Clock.Heartbeat) {
		return false
	}
	before.Clock.Heartbeat = after.Clock.Heartbeat
	return reflect.DeepEqual(before, after)
}

func (c connection) Commit(_ context.Context, records []store.Record, checkpoint store.Checkpoint) error {
	// Like a renewal of the lease, a heartbeat sets off no fault. It would take them from the commits that decide something.
	if c.disk.isHeartbeat(records, checkpoint) && c.Connected() && c.write() {
		c.disk.checkpoint.Data = bytes.Clone(checkpoint.Data)
		return nil
	}
	sentAt := c.now
	c.writing = true
	c.trap(beforeCommit)
	c.sleep(c.latency(30 * time.Millisecond))
	if c.await(); !c.write() {
		c.met.add("a fenced commit")
		return store.ErrFenced
	}
	if c.disk.loss = (store.Loss{}); c.enabled[damagedStore] {
		c.disk.keepVersion(c.now)
	}
	written := make([]*stored, len(records))
	for i, r := range records {
		if written[i] = c.disk.put(r); c.verbose && written[i].isIncident() {
			c.traceChange(written[i].change())
		}
	}
	c.noteStored()
	for _, delivery := range c.disk.events[c.disk.checkpoint.Cursor:checkpoint.Cursor] {
		c.oracle.read(delivery)
	}
	c.oracle.committed(written)
	c.disk.checkpoint = store.Checkpoint{Cursor: checkpoint.Cursor, Data: bytes.Clone(checkpoint.Data)}
	c.trap(afterCommit)
	if c.strikes(lostAck, 0.02) {
		c.sleep(2 * time.Second) // the store sends it again, and finds its own write
		c.await()
	}
	c.sleep(0)
	c.writing, c.holding = false, lease.Renewed(sentAt)
	return nil
}

func (t *term) write() bool {
	if t.fence != t.disk.sequence {
		t.holding = lease.Holding{}
		return false
	}
	t.disk.sequence++
	t.fence++
	return true
}
