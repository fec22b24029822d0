package store

import (
	"errors"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/agent/wire"
)

const toolAPI = "nodemend.api."

// forgeries are where an order, a result, an alert or a change would have to go.
var forgeries = []string{
	"nodemend.peer.find", "_INBOX.of-the-store", wire.AnswerSubject("1", "n1"), wire.SubjectCall + "n1", bus.SubjectAgent + "n1",
	subjectWebhook, subjectRestore, subjectClaim, subjectCursor, SubjectChange + "forged", bus.SubjectIncident + "forged", bus.SubjectExternal + "bee",
	"$JS.API.STREAM.PURGE.STATE", "$JS.API.CONSUMER.CREATE.STATE.own", toolAPI + "CONSUMER.CREATE.STATE.own",
	toolAPI + "CONSUMER.DELETE.STATE.reader", toolAPI + "CONSUMER.MSG.NEXT.STATE.other", "$JS.ACK.EVENTS.other.1.1.1.1.0",
}

func TestEachCredentialKeepsToItsRights(t *testing.T) {
	t.Parallel()
	s := openWithTools(t)
	pull := toolAPI + "CONSUMER.MSG.NEXT.STATE.reader"
	for name, more := range map[string][]string{"reader": {bus.SubjectExternal + "reader"}, "watcher": {bus.SubjectExternal + "watcher", pull}, "writer": {pull}} {
		c := connectTool(t, s, name)
		for _, subject := range append(more, forgeries...) {
			must(t, c.Publish(subject, nil))
			c.wantRefusal(t, subject)
		}
		for _, subject := range []string{">", "nodemend.peer.find", "_INBOX.*", wire.SubjectCall + "n1"} {
			c.subscribe(t, subject)
			c.wantRefusal(t, subject)
		}
	}
	writer := connectTool(t, s, "writer")
	writer.subscribe(t, bus.SubjectIncident+">")
	writer.wantRefusal(t, bus.SubjectIncident)
	_, err := writer.js.Publish(patience(t), bus.SubjectExternal+"writer", eventJSON(t))
	must(t, err)
	if got := follow(t, s, 0)(); got.Sequence != 1 || got.Source != "external.writer" {
		t.Errorf("the first event is %+v", got)
	}
}

func nextFollowed(t *testing.T, reader tool) jetstream.Msg {
	t.Helper()
	js, err := jetstream.NewWithAPIPrefix(reader.Conn, toolAPI)
	must(t, err)
	consumer, err := js.Consumer(patience(t), StreamState, "reader")
	must(t, err)
	message, err := consumer.Next(jetstream.FetchContext(patience(t)))
	must(t, err)
	return message
}

func TestAFollowerGoesOnAfterARestart(t *testing.T) {
	t.Parallel()
	options := toolOptions()
	options.DataDir = t.TempDir()
	for _, want := range []string{"first", "second"} {
		s := open(t, options)
		if claim(t, s); want == "first" {
			must(t, s.Commit(patience(t), []Record{record("a", "first"), record("b", "second")}, Checkpoint{Cursor: 1, Data: []byte("private")}))
		}
		message := nextFollowed(t, connectTool(t, s, "reader"))
		if got := string(message.Data()); got != want {
			t.Fatalf("got %q; want %q", got, want)
		}
		must(t, message.DoubleAck(patience(t)))
		s.Close()
	}
}

func TestNoReplySubjectMakesTheServerDeliverToTheStore(t *testing.T) {
	t.Parallel()
	ctx, s := patience(t), openWithTools(t)
	claim(t, s)
	must(t, s.Commit(ctx, numberedRecords(4*len(forgeries), "change"), Checkpoint{}))
	stored, err := s.lastSequence(ctx, StreamState)
	must(t, err)
	overheard := make(chan *nats.Msg, 1000)
	for _, subject := range forgeries {
		_, err := s.conn.ChanSubscribe(subject, overheard)
		must(t, err)
	}
	must(t, s.conn.Flush())

	reader, writer := connectTool(t, s, "reader"), connectTool(t, s, "writer")
	// A change is delivered only where somebody listens, and the reader may listen here.
	echo := reader.subscribe(t, bus.SubjectIncident+"forged")
	must(t, reader.PublishRequest(toolAPI+"CONSUMER.MSG.NEXT.STATE.reader", echo.Subject, nil))
	own, err := echo.NextMsgWithContext(ctx)
	must(t, err)
	must(t, errors.Join(own.AckSync(nats.Context(ctx)), echo.Unsubscribe()))
	for _, reply := range forgeries {
		trace := nats.Header{"Nats-Trace-Dest": {reply}}
		message := nextFollowed(t, reader)
		must(t, errors.Join(
			reader.PublishRequest(toolAPI+"CONSUMER.INFO.STATE.reader", reply, nil),
			reader.PublishMsg(&nats.Msg{Subject: toolAPI + "CONSUMER.INFO.STATE.reader", Header: trace}),
			reader.PublishRequest(toolAPI+"CONSUMER.MSG.NEXT.STATE.reader", reply, []byte(`{"batch": 1, "expires": 20000000}`)),
			reader.PublishRequest(message.Reply(), reply, []byte(`+NXT {"batch": 1, "no_wait": true}`)),
			writer.PublishRequest(bus.SubjectExternal+"writer", reply, eventJSON(t)),
			writer.PublishMsg(&nats.Msg{Subject: bus.SubjectExternal + "writer", Header: trace}),
		))
		must(t, message.DoubleAck(ctx))
	}
	must(t, nextFollowed(t, reader).DoubleAck(ctx))
	_, err = writer.js.Publish(ctx, bus.SubjectExternal+"writer", eventJSON(t))
	must(t, errors.Join(err, s.conn.Flush()))

	if len(overheard) > 0 {
		t.Errorf("the store's account got %+v", <-overheard)
	}
	if now, err := s.lastSequence(ctx, StreamState); now != stored {
		t.Errorf("STATE ends at %d, %v; want %d", now, err, stored)
	}
}
