package core

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/lib/lists"
	"github.com/nodemend/nodemend/internal/lib/text"
)

const (
	maxLosses = 10
	// lossShownFor is for a loss that paused nothing, and so may never be ended by an unpause.
	lossShownFor = 24 * time.Hour
)

// Loss is something that the store no longer has. It is shown until a person unpauses the whole cluster.
type Loss struct {
	What string `json:"what"`
	// State is set if incidents, identities or pauses may have been lost. nodemend then starts paused.
	State   bool      `json:"state,omitempty"`
	FoundAt time.Time `json:"found_at"`
}

// MarkLost adds a loss to the stored notes, and the pause that a loss of state calls for.
func MarkLost(stored []byte, loss Loss) ([]byte, error) {
	notes, err := readNotes(stored)
	if err != nil {
		return nil, err
	}
	notes.addLoss(loss)
	if loss.State {
		notes.pauseAtStart("nodemend", "the store has lost state, so what was done before is not fully known", loss.FoundAt)
		notes.LostState = true
	}
	return json.Marshal(notes)
}

// StoredLosses returns the losses that stored notes still show.
func StoredLosses(stored []byte, now time.Time) ([]Loss, error) {
	notes, err := readNotes(stored)
	return notes.shownLosses(now), err
}

func (n *Notes) addLoss(loss Loss) {
	loss.What = text.Line(loss.What, 1000)
	loss.FoundAt = loss.FoundAt.UTC()
	if len(n.Losses) >= maxLosses {
		// A loss of state explains the pause, so it is the last to give way.
		oldest := max(0, slices.IndexFunc(n.Losses, func(l Loss) bool { return !l.State }))
		n.Losses = slices.Delete(n.Losses, oldest, oldest+1)
	}
	n.Losses = append(n.Losses, loss)
	if before := n.Open.Orders; before != nil && loss.State {
		before.Losses = lists.Last(append(before.Losses, loss), maxLosses)
	}
}

func (n *Notes) shownLosses(now time.Time) (shown []Loss) {
	for _, loss := range n.Losses {
		if loss.State || now.Sub(loss.FoundAt) < lossShownFor {
			shown = append(shown, loss)
		}
	}
	return shown
}

// LostEvents is a number of messages that left the store before they were read.
type LostEvents uint64

func (n LostEvents) applyTo(c *Core) {
	what := text.Count(int(n), "message") + " of events expired or went missing before nodemend could read them"
	c.notes.addLoss(Loss{What: what, FoundAt: c.clock.Wall})
	c.warn("the store has lost something: " + what)
	c.saveNotes()
}

// dismissLosses reports whether any was shown.
func (c *Core) dismissLosses() bool {
	if len(c.notes.shownLosses(c.clock.Wall)) == 0 {
		return false
	}
	c.notes.Losses = nil
	c.saveNotes()
	return true
}

// takeUpLostState doubts every open incident, since its later versions may be what was lost. Slurm shows
// whether a node that was held still is. Nothing shows whether another has been mended already.
func (c *Core) takeUpLostState() {
	if !c.notes.LostState {
		return
	}
	for _, inc := range c.openInOrder() {
		c.logf(inc, bus.KindPlan, "the store has lost state; later steps may be missing here")
		inc.forgetWhatMayBeUsed()
		if h := inc.hold; h != nil && h.Host == "" {
			h.Reservation.Lost = h.Reservation.Made // its removal may be among what was lost
		}
		if !inc.drained() && !inc.observed && inc.claims.Held == nil && inc.ending == nil && !inc.isStopped() {
			c.stop(inc, stop{Why: fmt.Sprintf("the store has lost state, so %s may have been dealt with already", cmp.Or(inc.view.Issue, "this"))})
		}
	}
	c.notes.LostState = false
	c.saveNotes()
}
