package feed

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rs/zerolog"

	"github.com/nodemend/nodemend/bus"
)

// rig runs a feed on synctest's clock.
type rig struct {
	*Feed
	stop func()

	mu     sync.Mutex
	answer func(ctx context.Context, text string) error
	tries  []time.Time
	taken  []string
}

func withRig(t *testing.T, format *Format, test func(*testing.T, *rig)) {
	synctest.Test(t, func(t *testing.T) {
		r := &rig{}
		r.Feed = New(Options{Post: r.post, Format: format, Quiet: 15 * time.Second, MaxWait: 2 * time.Minute, Log: zerolog.Nop()})
		ctx, cancel := context.WithCancel(t.Context())
		var running sync.WaitGroup
		running.Go(func() { r.Run(ctx) })
		r.stop = func() { cancel(); running.Wait() }
		defer r.stop()
		test(t, r)
	})
}

func (r *rig) post(ctx context.Context, body []byte) error {
	var slack struct{ Text string }
	if err := json.Unmarshal(body, &slack); err != nil {
		return err
	}
	r.mu.Lock()
	r.tries = append(r.tries, time.Now())
	answer := r.answer
	r.mu.Unlock()
	if answer != nil {
		if err := answer(ctx, slack.Text); err != nil {
			return err
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.taken = append(r.taken, slack.Text)
	return nil
}

func (r *rig) answerWith(answer func(context.Context, string) error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.answer = answer
}

// after lets time pass, and returns the messages and the times of the tries so far.
func (r *rig) after(d time.Duration) ([]string, []time.Time) {
	time.Sleep(d)
	synctest.Wait()
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.taken), slices.Clone(r.tries)
}

func (r *rig) wantOne(t *testing.T, phrases ...string) {
	t.Helper()
	taken, _ := r.after(time.Hour)
	if len(taken) != 1 {
		t.Fatalf("want one message, got %q", taken)
	}
	wantText(t, taken[0], phrases...)
}

func wantText(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Errorf("%q is missing from:\n%s", phrase, text)
		}
	}
}

func drained(n int, issue string) (bus.Incident, bus.Change) {
	incident := bus.Incident{Node: fmt.Sprintf("gpu-%d", n), Issue: issue, State: bus.Working}
	return incident, bus.Change{
		Incident: incident,
		Entries:  []bus.Entry{{Kind: bus.KindAction, Step: "drain", Verdict: "pass", Text: "drained"}},
	}
}

func TestAStormIsOneMessage(t *testing.T) {
	withRig(t, formatOf(t, ""), func(t *testing.T, r *rig) {
		for n := 1; n <= 10_000; n++ {
			r.Note(drained(n, "XID79"))
			time.Sleep(10 * time.Millisecond)
		}
		r.wantOne(t, "Drained: gpu-[1-10000] (10000 in all), XID79")
	})
}

func TestNewsThatNeverStopsIsToldAtTheLongestWait(t *testing.T) {
	withRig(t, formatOf(t, ""), func(t *testing.T, r *rig) {
		for n := range 40 {
			r.Note(drained(n, "XID79"))
			time.Sleep(7 * time.Second)
		}
		if taken, _ := r.after(0); len(taken) != 2 {
			t.Errorf("want two messages in 280 s, got %q", taken)
		}
	})
}

func TestAFailedDeliveryBacksOffShowsAndLosesNothing(t *testing.T) {
	withRig(t, formatOf(t, ""), func(t *testing.T, r *rig) {
		r.answerWith(func(context.Context, string) error { return errors.New("no route") })
		r.Note(drained(1, "XID79"))
		_, tries := r.after(10 * time.Minute)
		for i, want := range []time.Duration{1, 2, 4, 8, 16, 32, 60, 60} {
			if got := tries[i+1].Sub(tries[i]); got != want*time.Second {
				t.Errorf("wait %d is %s", i+1, got)
			}
		}
		if link := r.Link(); link.Up || link.Error != "no route" || !link.Since.Equal(tries[0]) {
			t.Errorf("the link is %+v", link)
		}
		r.Note(drained(2, "XID79"))
		r.answerWith(nil)
		r.wantOne(t, "gpu-[1-2]", "From 2000-01-01 00:00 to 2000-01-01 00:10 UTC")
		if !r.Link().Up {
			t.Error("the link stays down")
		}
	})
}

func TestRetryAfterIsHonoured(t *testing.T) {
	withRig(t, formatOf(t, ""), func(t *testing.T, r *rig) {
		r.answerWith(func(context.Context, string) error {
			return refusal{status: http.StatusTooManyRequests, retryAfter: 90 * time.Second}
		})
		r.Note(drained(1, "XID79"))
		if _, tries := r.after(2 * time.Minute); len(tries) != 2 || tries[1].Sub(tries[0]) != 90*time.Second {
			t.Errorf("it tried at %v", tries)
		}
	})
}

func TestRefusedWordsDoNotBlockTheFeed(t *testing.T) {
	withRig(t, formatOf(t, ""), func(t *testing.T, r *rig) {
		r.answerWith(func(_ context.Context, text string) error {
			if strings.Contains(text, "unwelcome") {
				return refusal{status: http.StatusBadRequest}
			}
			return nil
		})
		r.Note(drained(1, "unwelcome"))
		r.wantOne(t, "1 more left out")
	})
}

func TestAWebhookThatHangsHoldsUpNeitherTheControllerNorAStop(t *testing.T) {
	withRig(t, formatOf(t, ""), func(t *testing.T, r *rig) {
		r.answerWith(func(ctx context.Context, _ string) error {
			<-ctx.Done()
			return ctx.Err()
		})
		r.Note(drained(0, "XID79"))
		r.after(time.Minute)
		began := time.Now()
		for n := range 2 * maxTopics {
			r.Note(drained(n, fmt.Sprint("issue", n)))
		}
		if r.stop(); time.Since(began) != stopGrace {
			t.Errorf("it took %s", time.Since(began))
		}
		if m := messageOf(r.outgoing, true); len(r.outgoing.stories) != maxTopics || len(m.Groups)+m.LeftOut != 2*maxTopics+1 {
			t.Errorf("%d stories are kept, %d told and %d counted", len(r.outgoing.stories), len(m.Groups), m.LeftOut)
		}
	})
}

func TestAStopSendsWhatIsWaiting(t *testing.T) {
	withRig(t, formatOf(t, ""), func(t *testing.T, r *rig) {
		r.Note(drained(1, "XID79"))
		r.stop()
		r.wantOne(t, "Drained: gpu-1, XID79")
	})
}

func TestATemplateThatFailsLaterGivesWayAndShows(t *testing.T) {
	format := formatOf(t, `{{ define "nodemend.text" }}{{ range .Groups }}{{ if eq .Issue "rare" }}{{ .Typo }}{{ end }}ok{{ end }}{{ end }}`)
	withRig(t, format, func(t *testing.T, r *rig) {
		r.Note(drained(1, "rare"))
		r.wantOne(t, "Drained: gpu-1, rare")
		wantText(t, r.Link().Error, "built-in", "site.tmpl:1:", "Typo")
	})
}

func TestWhatIsToldAndWhatIsNot(t *testing.T) {
	action := func(name, verdict string) []bus.Entry {
		return []bus.Entry{{Kind: bus.KindAction, Step: name, Verdict: verdict}}
	}
	held := bus.Incident{State: bus.Waiting, Action: "drain", Limit: "out_of_service"}
	for _, c := range []struct {
		before, now bus.Incident
		entries     []bus.Entry
		want        string
	}{
		{entries: action("reboot", "pass"), want: "Rebooted"},
		{entries: action("reboot", "fail"), want: "Failed at reboot"},
		{entries: action("site-fix", "pass"), want: "Ran site-fix"},
		{entries: action("reboot", "again")},
		{entries: action("reserve", "pass")},
		{entries: []bus.Entry{{Kind: bus.KindCheck, Step: "xids", Verdict: "fail"}}},
		{entries: []bus.Entry{{Kind: bus.KindOperator}}, want: "By hand"},
		{now: bus.Incident{Observed: true}, entries: action("drain", "would"), want: "[observed only] Would run drain"},
		{now: bus.Incident{State: bus.Attention}, want: "Needs a person"},
		{before: bus.Incident{State: bus.Attention}, now: bus.Incident{State: bus.Attention}},
		{now: bus.Incident{State: bus.Approval, Action: "reboot"}, want: "Needs approval to reboot"},
		{now: held, want: "The limit out_of_service holds back drain"},
		{before: held, now: held},
		{now: bus.Incident{State: bus.Replacing}, want: "Reported for replacement"},
		{now: bus.Incident{State: bus.Closed, Outcome: "taken_over", DrainedAt: time.Now()}, want: "Closed, taken over"},
		{now: bus.Incident{State: bus.Closed, Outcome: "resolved"}},
		{before: held, now: bus.Incident{State: bus.Closed, Outcome: "resolved"}, want: "Closed, resolved"},
	} {
		var b batch
		for _, n := range newsOf(c.before, bus.Change{Incident: c.now, Entries: c.entries}) {
			b.add(n, "gpu-1", "1", time.Now())
		}
		if got, _, _ := strings.Cut(slackText(t, formatOf(t, ""), b), ": gpu-1"); got != c.want {
			t.Errorf("%s %+v: got %q, want %q", c.now.State, c.entries, got, c.want)
		}
	}
}
