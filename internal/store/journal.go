package store

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	streamJournal  = "NODEMEND_JOURNAL"
	subjectJournal = "nodemend.journal"
	// maxJournalBytes makes the oldest pages give way before their time.
	maxJournalBytes = 512 << 20
	// headerPart is "2/3" on the second of three messages that hold one page.
	headerPart = "Nodemend-Part"
)

func journalConfig() jetstream.StreamConfig {
	return jetstream.StreamConfig{
		Name: streamJournal, Subjects: []string{subjectJournal}, Storage: jetstream.FileStorage,
		MaxAge: eventRetention, MaxBytes: maxJournalBytes,
	}
}

// AppendJournal stores a page, and does not wait for NATS to come back. The stream is made here and
// not in Open, since an account that has no room for it must not keep nodemend from starting.
func (s *Store) AppendJournal(ctx context.Context, page []byte) error {
	if err := s.Full(); err != nil {
		return err
	}
	parts := slices.Collect(slices.Chunk(page, maxData))
	for i, part := range parts {
		if err := s.publishToJournal(ctx, fmt.Sprintf("%d/%d", i+1, len(parts)), part); err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) publishToJournal(ctx context.Context, part string, data []byte) error {
	if !s.journalOpen.Load() {
		if _, err := s.openStream(ctx, journalConfig()); err != nil {
			return err
		}
		s.journalOpen.Store(true)
	}
	message := newMessage(subjectJournal, data)
	message.Header.Set(headerPart, part)
	s.addMark(message)
	ack, err := s.js.PublishMsg(ctx, message)
	if err != nil {
		s.journalOpen.Store(false)
		return fmt.Errorf("write to the NATS stream %s: %w", streamJournal, err)
	}
	s.witness.update(func(m *mark) { m.Journal = ack.Sequence })
	return nil
}

// ReadJournal passes each whole page that is stored now, oldest first.
func (s *Store) ReadJournal(ctx context.Context, each func(page []byte) error) error {
	var page []byte
	taken := 0
	err := s.readStored(ctx, streamJournal, ^uint64(0), func(message *nats.Msg, stored *nats.MsgMetadata) error {
		if err := checkMessageFormat(streamJournal, stored.Sequence.Stream, message.Header); err != nil {
			return err
		}
		var part, parts int
		if _, err := fmt.Sscanf(message.Header.Get(headerPart), "%d/%d", &part, &parts); err != nil {
			return fmt.Errorf("message %d of the NATS stream %s is no part of a page: %w", stored.Sequence.Stream, streamJournal, err)
		}
		if part == 1 {
			page, taken = nil, 0
		}
		if part != taken+1 {
			return nil // its first parts have expired
		}
		page = append(page, message.Data...)
		taken = part
		if taken < parts {
			return nil
		}
		return each(page)
	})
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		return nil
	}
	return err
}

// ReadEvents passes each delivery that is stored now, up to a sequence, oldest first.
func (s *Store) ReadEvents(ctx context.Context, upTo uint64, each func(Delivery) error) error {
	return s.readStored(ctx, StreamEvents, upTo, func(message *nats.Msg, stored *nats.MsgMetadata) error {
		delivery, err := decodeDelivery(message, stored)
		if err != nil {
			return err
		}
		return each(delivery)
	})
}

func (s *Store) readStored(ctx context.Context, name string, upTo uint64, each func(*nats.Msg, *nats.MsgMetadata) error) error {
	asking, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	stream, err := s.js.Stream(asking, name)
	if err != nil {
		return fmt.Errorf("read the NATS stream %s: %w", name, err)
	}
	state := stream.CachedInfo().State
	upTo = min(upTo, state.LastSeq)
	if state.Msgs == 0 || upTo < state.FirstSeq {
		return nil
	}
	return s.read(ctx, name, jetstream.ConsumerConfig{DeliverPolicy: jetstream.DeliverAllPolicy}, func(message *nats.Msg, stored *nats.MsgMetadata) (bool, error) {
		if stored.Sequence.Stream > upTo {
			return true, nil
		}
		return stored.Sequence.Stream == upTo || stored.NumPending == 0, each(message, stored)
	})
}
