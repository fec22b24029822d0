// Follow-incidents appends every change of every incident to a file, as lines of JSON. It reads them
// through a durable consumer, so it misses none, however long it or nodemend is down.
//
//	NATS_URL=... NATS_USER=follower NATS_PASSWORD=... follow-incidents append FILE
//
// The embedded server has the consumer ready. On outside servers, create it first:
//
//	NATS_URL=... NATS_USER=nodemend NATS_PASSWORD=... follow-incidents create
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/nodemend/nodemend/bus"
)

// The embedded server and nats-server.conf have these names too. A consumer is named after its user.
const (
	stream    = "STATE"
	consumer  = "follower"
	apiPrefix = "nodemend.api"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		log.Fatal(err)
	}
}

func run(args []string) error {
	creates := len(args) == 1 && args[0] == "create"
	appends := len(args) == 2 && args[0] == "append"
	if (!creates && !appends) || os.Getenv("NATS_URL") == "" {
		return errors.New("usage: follow-incidents create | append FILE, with NATS_URL, NATS_USER and NATS_PASSWORD set")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	user := os.Getenv("NATS_USER")
	conn, err := nats.Connect(os.Getenv("NATS_URL"), nats.UserInfo(user, os.Getenv("NATS_PASSWORD")),
		nats.CustomInboxPrefix(nats.InboxPrefix+user), nats.MaxReconnects(-1))
	if err != nil {
		return fmt.Errorf("connect to NATS: %w", err)
	}
	defer conn.Close()
	if creates {
		return create(ctx, conn)
	}
	return follow(ctx, conn, user, args[1])
}

// create needs nodemend's own account. The follower may then do no more than read.
func create(ctx context.Context, conn *nats.Conn) error {
	js, err := jetstream.New(conn)
	if err != nil {
		return err
	}
	_, err = js.CreateConsumer(ctx, stream, jetstream.ConsumerConfig{
		Durable:       consumer,
		FilterSubject: "nodemend.state.incident.>",
		AckPolicy:     jetstream.AckExplicitPolicy,
		// One at a time, so that a change that is delivered again cannot come after a later one.
		MaxAckPending: 1,
		AckWait:       5 * time.Second,
	})
	if err != nil {
		return fmt.Errorf("create the consumer (has nodemend run on these servers, and is this its user?): %w", err)
	}
	return nil
}

func follow(ctx context.Context, conn *nats.Conn, user, path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	js, err := jetstream.NewWithAPIPrefix(conn, apiPrefix)
	if err != nil {
		return err
	}
	durable, err := js.Consumer(ctx, stream, user)
	if err != nil {
		return fmt.Errorf("find the consumer (may this client follow, or on outside servers, has create been run?): %w", err)
	}
	messages, err := durable.Messages()
	if err != nil {
		return err
	}
	defer messages.Stop()
	for {
		message, err := messages.Next(jetstream.NextContext(ctx))
		switch {
		case ctx.Err() != nil:
			return nil //nolint:nilerr // a signal is the normal end
		case errors.Is(err, jetstream.ErrNoHeartbeat):
			log.Print("NATS is silent; asking again")
			continue
		case err != nil:
			return err
		}
		// Only what is on disk is acknowledged. A crash in between repeats a change, and loses none.
		if err := record(file, message.Data()); err != nil {
			return err
		}
		if err := message.DoubleAck(ctx); err != nil {
			log.Printf("the last change may come again: %v", err)
		}
	}
}

// record is the part to replace with your own work.
func record(file *os.File, data []byte) error {
	var change bus.Change
	if err := json.Unmarshal(data, &change); err != nil {
		return fmt.Errorf("read a change: %w", err)
	}
	if err := json.NewEncoder(file).Encode(change); err != nil {
		return err
	}
	return file.Sync()
}
