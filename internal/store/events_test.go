package store

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"sync"
	"testing"
)

func TestFollowGivesDeliveriesInOrderFromTheCursor(t *testing.T) {
	ctx, dir := patience(t), t.TempDir()
	s := open(t, Options{DataDir: dir})
	sent := []Delivery{webhook("n1", "n2"), webhook("n3"), webhook()}
	sent[2].Truncated = 4
	sent[2].Reject("no name")
	next := follow(t, s, 0)
	for i := range sent {
		must(t, s.Append(ctx, sent[i]))
		sent[i].Sequence = uint64(i + 1)
		if got := next(); !reflect.DeepEqual(got, sent[i]) {
			t.Fatalf("got %+v; want %+v", got, sent[i])
		}
	}
	s.Close()
	if got := follow(t, open(t, Options{DataDir: dir}), 2)(); !reflect.DeepEqual(got, sent[2]) {
		t.Fatalf("after a restart got %+v; want %+v", got, sent[2])
	}
}

func TestAppendSplitsWhatOneMessageCannotHold(t *testing.T) {
	s := open(t, Options{})
	sent := webhook()
	sent.Truncated = 2
	for i := range 2500 {
		sent.Events = append(sent.Events, event(fmt.Sprint(i, strings.Repeat("x", 4000))))
	}
	must(t, s.Append(patience(t), sent))
	got := webhook()
	for next := follow(t, s, 0); len(got.Events) < len(sent.Events); {
		part := next()
		got.Events, got.Truncated = append(got.Events, part.Events...), got.Truncated+part.Truncated
	}
	if !reflect.DeepEqual(got, sent) {
		t.Fatal("the parts do not add up to what was appended")
	}
}

func TestConcurrentAppendsShareMessagesAndLoseNothing(t *testing.T) {
	ctx, s := patience(t), open(t, Options{})
	const senders, each = 8, 50
	var running sync.WaitGroup
	for sender := range senders {
		running.Go(func() {
			for i := range each {
				delivery := webhook(fmt.Sprint(sender, i))
				delivery.Truncated = 1
				if err := s.Append(ctx, delivery); err != nil {
					t.Error(err)
				}
			}
		})
	}
	running.Wait()
	var counts [senders]int
	var events, truncated int
	var messages uint64
	for next := follow(t, s, 0); events < senders*each; {
		delivery := next()
		events, truncated, messages = events+len(delivery.Events), truncated+delivery.Truncated, delivery.Sequence
		for _, got := range delivery.Events {
			sender := int(got.Node[0] - '0')
			if want := fmt.Sprint(sender, counts[sender]); got.Node != want {
				t.Fatalf("got event %q; want %q", got.Node, want)
			}
			counts[sender]++
		}
	}
	if truncated != events || messages >= senders*each {
		t.Fatalf("%d appends took %d messages and count %d as truncated", events, messages, truncated)
	}
}

func TestFollowEndsWithItsContextOrTheStore(t *testing.T) {
	s := open(t, Options{})
	must(t, s.Append(patience(t), webhook("n1")))
	ctx, cancel := context.WithCancel(patience(t))
	for _, end := range []struct {
		ctx  context.Context
		now  func()
		want error
	}{{ctx, cancel, context.Canceled}, {patience(t), s.Close, errClosed}} {
		out := make(chan Delivery)
		go func() {
			<-out
			end.now()
		}()
		if err := s.Follow(end.ctx, 0, out); !errors.Is(err, end.want) {
			t.Errorf("got %v; want %v", err, end.want)
		}
	}
	wantError(t, s.Append(patience(t), webhook("n2")), "")
}

func TestFollowRefusesACursorPastTheEnd(t *testing.T) {
	wantError(t, open(t, Options{}).Follow(patience(t), 5, nil), "ends at 0 but was read up to 5")
}
