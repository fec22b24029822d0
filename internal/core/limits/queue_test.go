package limits

import (
	"slices"
	"testing"
	"time"
)

func TestAFreedSlotGoesToTheWorstFaultAndCostsTwoDecisions(t *testing.T) {
	var q Queue[string]
	var asked []string
	room := 0
	decide := func(from, _ string) *Refusal {
		asked = append(asked, from)
		if room == 0 {
			return &Refusal{Limit: "reboot"}
		}
		room--
		return nil
	}
	entries := []Entry[string]{{From: "order", Planned: true, Rank: 1000}, {From: "mild", Rank: 1}, {From: "withdrawn", Rank: 99}, {From: "bad", Rank: 9}}
	tickets := make([]Ticket, len(entries))
	for i, e := range entries {
		q.Ask(&tickets[i], e)
	}
	now := time.Date(2026, 3, 2, 12, 0, 0, 0, time.UTC)
	q.Decide(now, decide)
	if want := []string{"withdrawn", "bad", "mild", "order"}; !slices.Equal(asked, want) || !q.NextRetry().Equal(now.Add(defaultRetry)) {
		t.Errorf("asked about %q, and again at %s; want %q", asked, q.NextRetry(), want)
	}

	asked, room = nil, 1
	q.Leave(&tickets[2])
	q.Decide(now, decide)
	if want := []string{"bad", "mild"}; !slices.Equal(asked, want) || q.HasWork() {
		t.Errorf("with room for one, asked about %q; want %q", asked, want)
	}
}

func TestALimitOverTimeIsNotAskedAboutForAFreedSlot(t *testing.T) {
	var q Queue[string]
	var asked []string
	now := time.Date(2026, 3, 2, 12, 0, 0, 0, time.UTC)
	expect := func(after string, want ...string) {
		t.Helper()
		asked = nil
		q.Decide(now, func(from, action string) *Refusal {
			if asked = append(asked, from); action == "replace" {
				return &Refusal{Limit: "replace", RetryAfter: time.Hour, OverTime: true}
			}
			return nil
		})
		if !slices.Equal(asked, want) || !q.NextRetry().Equal(now.Add(time.Hour)) {
			t.Errorf("after %s: asked about %q, and again at %s; want %q", after, asked, q.NextRetry(), want)
		}
	}
	q.Ask(&Ticket{}, Entry[string]{From: "bad", Action: "replace", Rank: 9})
	expect("the first", "bad")
	q.SlotFreedIf(true)
	q.Ask(&Ticket{}, Entry[string]{From: "other", Action: "reboot"})
	expect("a freed slot and another action", "other")
	q.Ask(&Ticket{}, Entry[string]{From: "mild", Action: "replace", Rank: 1})
	expect("a milder fault", "bad", "mild")
	q.RetryIf(true)
	expect("a refund", "bad")
}

func TestALineGoesOnWhenItsHeadIsWithdrawnDuringItsTurn(t *testing.T) {
	var q Queue[string]
	var member Ticket
	now := time.Date(2026, 3, 2, 12, 0, 0, 0, time.UTC)
	decide := func(from, _ string) *Refusal {
		if from == "rack" {
			q.Leave(&member)
			return nil
		}
		return &Refusal{Limit: "drain", RetryAfter: time.Hour, OverTime: true}
	}
	q.Ask(&member, Entry[string]{From: "member", Action: "drain", Rank: 5})
	q.Ask(&Ticket{}, Entry[string]{From: "other", Action: "drain", Rank: 1})
	q.Decide(now, decide)
	q.Ask(&Ticket{}, Entry[string]{From: "rack", Action: "drain", Rank: 9})
	for q.HasWork() {
		q.Decide(now, decide)
	}
	if got := q.NextRetry(); !got.Equal(now.Add(time.Hour)) {
		t.Errorf("the rest of the line is asked about again at %s", got)
	}
}

// A window has room up to a second before the time that the gate has named.
func TestAFreedSlotLetsNoMilderFaultPassOneThatWaitsForTime(t *testing.T) {
	var q Queue[string]
	now := time.Date(2026, 3, 2, 12, 0, 0, 0, time.UTC)
	refusals := map[string]*Refusal{"bad": {Limit: "drain", RetryAfter: time.Second, OverTime: true}, "mild": {Limit: "out_of_service:rack:r1"}}
	q.Ask(&Ticket{}, Entry[string]{From: "bad", Action: "drain", Rank: 9})
	q.Ask(&Ticket{}, Entry[string]{From: "mild", Action: "drain", Rank: 1})
	q.Decide(now, func(from, _ string) *Refusal { return refusals[from] })

	var allowed []string
	q.SlotFreedIf(true)
	q.Decide(now.Add(time.Second/2), func(from, _ string) *Refusal {
		allowed = append(allowed, from)
		return nil
	})
	if want := []string{"bad", "mild"}; !slices.Equal(allowed, want) {
		t.Errorf("allowed %q, want %q", allowed, want)
	}
}
