package agent

import (
	"testing"
	"time"
)

func TestARecordsTimeFollowsAStepOfTheClock(t *testing.T) {
	booted := time.Date(2026, 1, 5, 9, 0, 0, 0, time.UTC)
	for _, step := range []time.Duration{0, 3 * time.Hour, -3 * time.Hour} {
		now := booted.Add(time.Hour + step)
		if got := (record{sinceBoot: 59 * time.Minute}).at(booted, now, time.Hour); now.Sub(got) != time.Minute {
			t.Errorf("after a step of %s, a record that is a minute old is from %s at %s", step, got, now)
		}
	}
}
