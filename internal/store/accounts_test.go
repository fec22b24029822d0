package store

import (
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/lib/secret"
	"github.com/nodemend/nodemend/internal/store/natsd"
)

func openWithTools(t *testing.T) *Store { return open(t, toolOptions()) }

func toolOptions() Options {
	return Options{Listen: "127.0.0.1:0", Clients: map[string]natsd.Client{
		"ant":     {Passwords: secret.Fixed("ant-password"), Publish: true, Watch: true},
		"bee":     {Passwords: secret.Fixed("bee-password"), Publish: true, Watch: true},
		"reader":  {Passwords: secret.Fixed("reader-password"), Watch: true, Follow: true},
		"watcher": {Passwords: secret.Fixed("watcher-password"), Watch: true},
		"writer":  {Passwords: secret.Fixed("writer-password"), Publish: true},
	}}
}

type tool struct {
	*nats.Conn
	js      jetstream.JetStream
	refused chan error
}

func connectTool(t *testing.T, s *Store, name string) tool {
	refused := make(chan error, 100)
	conn, err := nats.Connect(s.ClientURL(), nats.UserInfo(name, name+"-password"), nats.CustomInboxPrefix("_INBOX."+name),
		nats.NoReconnect(), nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { refused <- err }))
	must(t, err)
	t.Cleanup(conn.Close)
	js, err := jetstream.New(conn)
	must(t, err)
	return tool{conn, js, refused}
}

func (c tool) subscribe(t *testing.T, subject string) *nats.Subscription {
	subscription, err := c.SubscribeSync(subject)
	must(t, err)
	must(t, c.Flush())
	return subscription
}

func (c tool) wantRefusal(t *testing.T, subject string) {
	t.Helper()
	select {
	case err := <-c.refused:
		if !errors.Is(err, nats.ErrPermissionViolation) || !strings.Contains(err.Error(), subject) {
			t.Fatalf("%s gave %v", subject, err)
		}
	case <-patience(t).Done():
		t.Fatalf("%s was not refused", subject)
	}
}

func eventJSON(t *testing.T) []byte {
	data, err := json.Marshal(event("n1"))
	must(t, err)
	return data
}

func TestAToolNeedsItsCredential(t *testing.T) {
	for _, s := range []*Store{openWithTools(t), open(t, Options{Listen: "127.0.0.1:0"})} {
		for _, login := range [][2]string{{"", ""}, {"ant", ""}, {"ant", "bee-password"}, {"nodemend.store", ""}} {
			if _, err := nats.Connect(s.ClientURL(), nats.UserInfo(login[0], login[1])); !errors.Is(err, nats.ErrAuthorization) {
				t.Errorf("%q gave %v", login, err)
			}
		}
	}
}

func TestAToolsEventsComeOutValidated(t *testing.T) {
	ctx, s := patience(t), openWithTools(t)
	ant, next := connectTool(t, s, "ant"), follow(t, s, 0)
	for _, bad := range []struct {
		data, reason string
		header       nats.Header
	}{
		{data: `{"name":`, reason: "not an event in JSON"},
		{data: `{"name":"A","status":"firing"}`, reason: "the time (at) is missing"},
		{data: `{"name":"A","status":"firing","at":"9999-12-31T23:00:00-05:00"}`, reason: "outside the years"},
		{data: `{"version":2}`, reason: "version 2 is not supported"},
		{data: `{"source":"alertmanager","events":[]}`, reason: "name is missing", header: nats.Header{headerFormat: {"99"}}},
		{data: strings.Repeat("x", MaxMessage-1000), reason: "not an event in JSON"},
		// These look like the server's own control messages.
		{reason: "not an event in JSON", header: nats.Header{"Status": {"100"}}},
		{reason: "not an event in JSON", header: nats.Header{"Status": {"503"}}},
	} {
		_, err := ant.js.PublishMsg(ctx, &nats.Msg{Subject: bus.SubjectExternal + "ant", Data: []byte(bad.data), Header: bad.header})
		must(t, err)
		if got := next(); got.Source != "external.ant" || len(got.Events) != 0 || got.RejectedCount != 1 || !strings.Contains(got.Rejected[0], bad.reason) {
			t.Errorf("%.40s gave %+v; want %q", bad.data, got, bad.reason)
		}
	}
	_, err := ant.js.Publish(ctx, bus.SubjectExternal+"ant.rack.7", eventJSON(t))
	must(t, err)
	if got := next(); got.Source != "external.ant" || got.ReceivedAt.IsZero() || !reflect.DeepEqual(got.Events, []bus.Event{event("n1")}) {
		t.Errorf("got %+v", got)
	}
}

func TestAToolKeepsToItsOwnSubjects(t *testing.T) {
	ant := connectTool(t, openWithTools(t), "ant")
	for _, subject := range []string{
		subjectWebhook, subjectRestore, subjectClaim, SubjectChange + "i1", bus.SubjectIncident + "i1",
		bus.SubjectExternal + "bee", bus.SubjectExternal + "antler", "$JS.API.STREAM.PURGE.EVENTS", "_INBOX.bee.1",
	} {
		must(t, ant.Publish(subject, nil))
		ant.wantRefusal(t, subject)
	}
	for _, subject := range []string{">", "_INBOX.>", "_INBOX.bee.>", subjectState + ">", bus.SubjectExternal + ">"} {
		ant.subscribe(t, subject)
		ant.wantRefusal(t, subject)
	}
}

func TestAToolsHeadersRemoveNothing(t *testing.T) {
	ctx, s := patience(t), openWithTools(t)
	must(t, s.Append(ctx, webhook("n1")))
	ant := connectTool(t, s, "ant")
	for _, header := range []nats.Header{
		{"Nats-Rollup": {"all"}},
		{"Nats-Rollup": {"sub"}},
		{"Nats-TTL": {"1s"}},
		{"Nats-Schedule": {"@every 1s"}, "Nats-Schedule-Target": {subjectWebhook}},
		{"Nats-Batch-Id": {"b"}, "Nats-Batch-Sequence": {"1"}, "Nats-Batch-Commit": {"1"}, "Nats-Rollup": {"all"}},
	} {
		_, err := ant.js.PublishMsg(ctx, &nats.Msg{Subject: bus.SubjectExternal + "ant", Header: header})
		if _, refused := errors.AsType[*jetstream.APIError](err); !refused {
			t.Errorf("%v gave %v", header, err)
		}
	}
	if got := follow(t, s, 0)(); got.Sequence != 1 {
		t.Fatalf("got %+v", got)
	}
}

func TestAToolsReplySubjectReachesNoStreamAndNoOtherTool(t *testing.T) {
	ctx, s := patience(t), openWithTools(t)
	claim(t, s)
	ant, bee := connectTool(t, s, "ant"), connectTool(t, s, "bee")
	inbox, changes := bee.subscribe(t, "_INBOX.bee.>"), bee.subscribe(t, bus.SubjectIncident+">")
	own := bus.SubjectExternal + "ant"
	replies := []string{
		subjectWebhook, subjectCursor, SubjectChange + "forged", bus.SubjectIncident + "forged",
		bus.SubjectExternal + "bee", own, own + ".below", "_INBOX.bee.1",
	}
	for _, reply := range replies {
		must(t, ant.PublishRequest(own, reply, eventJSON(t)))
	}
	// Acks go out in order, so whatever the others caused is stored before the second of these.
	for i := range 2 {
		ack, err := ant.js.Publish(ctx, own, eventJSON(t))
		must(t, err)
		if want := uint64(len(replies) + i + 1); ack.Sequence != want {
			t.Fatalf("EVENTS holds %d messages; want %d", ack.Sequence, want)
		}
	}
	must(t, s.Commit(ctx, []Record{record("real", "1")}, Checkpoint{}))
	first, err := changes.NextMsgWithContext(ctx)
	must(t, err)
	if strays, _, _ := inbox.Pending(); strays != 0 || first.Subject != bus.SubjectIncident+"real" {
		t.Fatalf("the other tool got %d messages in its inbox, and first a change on %s", strays, first.Subject)
	}
}

func TestOnlyCommittedVersionsAreRepublished(t *testing.T) {
	ctx, s := patience(t), openWithTools(t)
	changes := connectTool(t, s, "ant").subscribe(t, bus.SubjectIncident+">")
	claim(t, s)
	must(t, s.Commit(ctx, []Record{record("a", "1"), record("b", "1")}, Checkpoint{Cursor: 1, Data: []byte("private")}))
	_, err := s.writeClaim(ctx)
	must(t, err)
	wantError(t, s.Commit(ctx, []Record{record("a", "fenced"), record("b", "fenced")}, Checkpoint{}), ErrFenced.Error())
	claim(t, s)
	must(t, s.Commit(ctx, []Record{record("a", "2")}, Checkpoint{Cursor: 2, Data: []byte("private")}))
	for _, want := range []string{"a 1", "b 1", "a 2"} {
		change, err := changes.NextMsgWithContext(ctx)
		must(t, err)
		if got := change.Subject + " " + string(change.Data); got != bus.SubjectIncident+want {
			t.Fatalf("got %q; want %q", got, want)
		}
	}
}
