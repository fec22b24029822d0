package natsd

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/nodemend/nodemend/internal/lib/backoff"
)

const (
	// MinFreeBytes is the free space below which nothing is written. After a write has failed, NATS takes
	// no other on that stream.
	MinFreeBytes = 2 << 20

	healthCheckEvery = time.Second
)

// NeedRoom fails if the disk has fewer free bytes.
func (s *Server) NeedRoom(bytes int) error { return NeedRoom(s.dataDir, bytes) }

// NeedRoom fails if the disk of dir has fewer free bytes.
func NeedRoom(dir string, bytes int) error {
	if free, known := freeBytes(dir); known && free < uint64(bytes) {
		return fmt.Errorf("the disk of %s is full: %d MiB are free, and %d are needed", dir, free>>20, bytes>>20)
	}
	return nil
}

// reopenAfterWriteErrors restarts JetStream after a write has failed in spite of NeedRoom: a tool's, one
// under a quota, or one in a race for the last free space. To clients that is a short outage of NATS.
func (s *Server) reopenAfterWriteErrors(ctx context.Context) {
	config := *s.server.JetStreamConfig()
	config.StoreDir = s.dataDir
	tries, broken := 0, false
	for {
		select {
		case <-time.After(backoff.After(tries+1, healthCheckEvery, time.Minute)):
		case <-ctx.Done():
			return
		}
		health := s.server.Healthz(&server.HealthzOptions{})
		broken = health.Error != "" && (broken || strings.Contains(health.Error, "write error"))
		if !broken || s.NeedRoom(MinFreeBytes) != nil {
			tries = 0
			continue
		}
		s.log.Warn().Str("cause", health.Error).Msg("the store could not be written, and is opened again")
		err := s.server.ShutdownJetStream()
		if err == nil {
			err = s.server.EnableJetStream(new(config))
		}
		tries++
		if err != nil {
			s.log.Error().Err(err).Msg("the store could not be opened again")
		}
	}
}
