package controller

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/core"
	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/store"
)

// StateStore keeps the core's state from one start to the next.
type StateStore interface {
	Claim(ctx context.Context, each func(store.Record) error) (store.Checkpoint, error)
	Commit(ctx context.Context, records []store.Record, checkpoint store.Checkpoint) error
}

// commit stores a turn's output together with the cursor. A turn that changes neither writes nothing.
func (l *Loop) commit(ctx context.Context, out core.Output, cursor uint64, own ...store.Record) error {
	changed := len(own) > 0 || len(out.Records) > 0 || len(out.Recoveries) > 0 || len(out.Machines) > 0 || out.Notes != nil || cursor != l.checkpoint.Cursor
	before := l.checkpoint
	l.checkpoint.Cursor = cursor
	if !changed || l.Store == nil {
		return nil
	}
	// One poll can change every incident. The store would split those into the same batches, but hold them all in memory.
	for len(out.Records) > store.BatchIncidents {
		records, err := encodeRecords(core.Output{Records: out.Records[:store.BatchIncidents]})
		if err != nil {
			return err
		}
		if err := l.Store.Commit(ctx, records, before); err != nil {
			return err
		}
		out.Records = out.Records[store.BatchIncidents:]
	}
	records, err := encodeRecords(out)
	if err != nil {
		return err
	}
	if out.Notes != nil {
		if l.checkpoint.Data, err = json.Marshal(out.Notes); err != nil {
			return err
		}
	}
	return l.Store.Commit(ctx, append(records, own...), l.checkpoint)
}

func encodeRecords(out core.Output) ([]store.Record, error) {
	records := make([]store.Record, 0, len(out.Records)+len(out.Recoveries)+len(out.Machines))
	for _, record := range out.Records {
		encoded, err := encodeRecord(record.ID, &record.Change, record.Private)
		if err != nil {
			return nil, err
		}
		records = append(records, encoded)
	}
	for _, record := range out.Recoveries {
		encoded, err := encodeRecord(record.ID, record.JobChange, record.Private)
		if err != nil {
			return nil, err
		}
		records = append(records, encoded)
	}
	for _, machine := range out.Machines {
		data, err := json.Marshal(machine)
		if err != nil {
			return nil, err
		}
		records = append(records, store.Record{ID: store.MachineID(machine.Node), Data: data, Machine: true})
	}
	return records, nil
}

func encodeRecord(id string, change, private any) (store.Record, error) {
	data, err := compactJSON(change)
	if err != nil {
		return store.Record{}, err
	}
	// Other tools get the change as it is.
	record := store.Record{ID: id, Data: text.Escape(data)}
	record.Private, err = compactJSON(private)
	return record, err
}

// compactJSON leaves out the escapes for HTML, which could make a record six times the size that the core allows for.
func compactJSON(value any) ([]byte, error) {
	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return data.Bytes(), err
}

// Restore claims the store, gives the core what is in it, and calls each for every incident and eachJob for every recovery.
// The result must be the input of the first turn.
func (l *Loop) Restore(ctx context.Context, each func(bus.Incident), eachJob func(bus.Recovery)) (core.Resume, error) {
	var resume core.Resume
	var ids []string
	latest := map[string]*core.Record{}
	recoveries := map[string]*core.RecoveryRecord{}
	decoder := core.NewDecoder()
	var err error
	l.checkpoint, err = l.Store.Claim(ctx, func(r store.Record) (err error) {
		if strings.HasPrefix(r.ID, store.OwnPrefix) {
			if l.RestoreOwn == nil {
				return nil
			}
			return l.RestoreOwn(r)
		}
		if r.Machine {
			return l.Core.RestoreMachine(r.Data)
		}
		if store.IsRecovery(r.ID) {
			recoveries[r.ID], err = core.DecodeRecovery(r.Data, r.Private)
			return err
		}
		record, err := decoder.Decode(r.Data, r.Private)
		if err != nil {
			return err
		}
		// A closed incident has no later version to wait for, and there can be far too many to hold.
		switch earlier, seen := latest[r.ID]; {
		case seen && earlier == nil:
			each(record.Incident)
		case record.State == bus.Closed:
			latest[r.ID] = nil
			each(l.Core.Restore(record))
		default:
			latest[r.ID] = record
			if !seen {
				ids = append(ids, r.ID)
			}
		}
		return nil
	})
	if err != nil {
		return resume, err
	}
	if err := l.commitLoss(ctx); err != nil {
		return resume, err
	}
	for _, id := range ids {
		if record := latest[id]; record != nil {
			each(l.Core.Restore(record))
			delete(latest, id)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(recoveries)) {
		eachJob(l.Core.RestoreRecovery(recoveries[id]))
	}
	if len(l.checkpoint.Data) > 0 {
		if err := json.Unmarshal(l.checkpoint.Data, &resume.Notes); err != nil {
			return resume, fmt.Errorf("the stored notes cannot be read: %w", err)
		}
	}
	return resume, nil
}

// commitLoss stores what Claim found to be lost, with the pause that it calls for. That is a commit of its
// own and the first, since any commit makes the store look whole again.
func (l *Loop) commitLoss(ctx context.Context) (err error) {
	loss := l.checkpoint.Loss
	if loss.What == "" {
		return nil
	}
	l.Log.Error().Bool("paused", loss.State).Msg("the store has lost something: " + loss.What)
	l.checkpoint.Loss = store.Loss{}
	l.checkpoint.Data, err = core.MarkLost(l.checkpoint.Data, core.Loss{What: loss.What, State: loss.State, FoundAt: l.Now()})
	if err != nil {
		return err
	}
	if err := l.Store.Commit(ctx, nil, l.checkpoint); err != nil {
		return fmt.Errorf("commit: %w", err)
	}
	return nil
}
