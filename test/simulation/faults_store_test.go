package simulation

import (
	"bytes"
	"slices"
	"time"

	"github.com/nodemend/nodemend/internal/store"
)

const (
	damagedStore = "the store is damaged"
	// maxCommitsLost is the most that one cut block takes.
	maxCommitsLost = 40
)

// version is what the disk held before one commit.
type version struct {
	at      time.Time
	records []*stored
	notes   []byte
}

func (d *disk) keepVersion(now time.Time) {
	d.versions = append(d.versions, version{now, slices.Clone(d.records), d.checkpoint.Data})
	d.versions = d.versions[max(0, len(d.versions)-maxCommitsLost):]
}

// damageStore kills every nodemend, and cuts the latest commits from the store. As the real store does,
// it then tells each claim of the loss until a commit succeeds. A person comes later, and unpauses.
func (r *run) damageStore() {
	d := &r.disk
	if len(d.versions) == 0 {
		return
	}
	for _, p := range r.processes {
		if p.acting != nil {
			crash(p.acting)
		}
	}
	cut := r.random.IntN(len(d.versions))
	kept := d.versions[cut]
	var lost []*stored
	for _, s := range d.records {
		if !slices.Contains(kept.records, s) {
			lost = append(lost, s)
		}
	}
	r.note("", "the store loses all since %s", kept.at.Format(time.TimeOnly))
	r.oracle.storeLost(kept.at, lost, !bytes.Equal(kept.notes, d.checkpoint.Data))
	d.records, d.checkpoint.Data, d.versions = kept.records, kept.notes, d.versions[:cut]
	d.loss = store.Loss{What: "the latest commits", State: true}
	r.after(r.between(2*time.Minute, 20*time.Minute), r.unpause)
}
