package sim

import (
	"slices"
	"time"
)

// unsaved is a change that a crash of slurmctld undoes, if it comes soon enough.
type unsaved struct {
	at   time.Time
	undo func()
}

func (c *Cluster) forgetSaved() {
	c.unsaved = slices.DeleteFunc(c.unsaved, func(u unsaved) bool { return c.now.Sub(u.at) >= slurmctldLoses })
}

func (c *Cluster) noteUnsaved(undo func()) {
	if len(c.unsaved) > 0 && c.now.Sub(c.unsaved[0].at) >= slurmctldLoses {
		c.forgetSaved()
	}
	c.unsaved = append(c.unsaved, unsaved{c.now, undo})
}

// setUnsaved changes a node's reservation or exemption.
func (c *Cluster) setUnsaved(flag *bool, value bool) {
	before := *flag
	*flag = value
	c.noteUnsaved(func() { *flag = before })
}

// noteUnsavedResume comes just before the resume.
func (c *Cluster) noteUnsavedResume(n *node) {
	reason, reasonAt := n.reason, n.reasonAt
	c.noteUnsaved(func() {
		if n.reason == "" && !n.off {
			n.drain, n.reason, n.reasonAt = true, reason, reasonAt
		}
	})
}

func (c *Cluster) loseUnsaved() {
	c.forgetSaved()
	for _, u := range slices.Backward(c.unsaved) {
		u.undo()
	}
	c.unsaved = nil
}
