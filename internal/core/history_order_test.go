package core

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/nodemend/nodemend/bus"
)

func TestResetsStayInsideOneMessage(t *testing.T) {
	const hosts = maxResets + 100
	start := time.Date(2026, 1, 5, 9, 0, 0, 0, time.UTC)
	c := New(Settings{Enforce: true}, nil)
	host := func(i int) string { return fmt.Sprintf("HOST%012d", i) }
	for i := range hosts {
		c.history.update(bus.Incident{ID: fmt.Sprint(i), Node: "gpu-1", Repairs: []bus.Repair{{At: start, Host: host(i)}}})
	}
	reset := func(after time.Duration, i int) bool {
		order := Order{Verb: OrderResetHistory, Nodes: []string{host(i)}, Reason: strings.Repeat("x", 300)}
		return len(c.Apply(start.Add(after), order).Replies[0].Refused) == 0
	}
	for i := range hosts {
		if done := reset(time.Duration(i+1)*time.Second, i); done != (i < maxResets) {
			t.Fatalf("reset %d: done is %v", i, done)
		}
	}
	if stored, err := json.Marshal(c.notes); err != nil || len(stored) > 400<<10 {
		t.Errorf("the notes take %d bytes: %v", len(stored), err)
	}

	if !reset(resetsKeptFor+time.Hour, maxResets) {
		t.Error("an old reset made no room for a new one")
	}
	if _, kept := c.notes.Resets[hostKey(host(0), "")]; kept || len(c.notes.Resets) != maxResets {
		t.Errorf("there are %d resets, and the oldest is kept: %v", len(c.notes.Resets), kept)
	}

	reset(historyLasts+time.Second, 0)
	if len(c.notes.Resets) != 1 {
		t.Errorf("%d resets are left after their faults have expired, want only the new one", len(c.notes.Resets))
	}
}
