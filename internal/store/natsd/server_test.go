package natsd

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/nodemend/nodemend/internal/agent/wire"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func start(t *testing.T, opts Options) *Server {
	t.Helper()
	opts.DataDir = t.TempDir()
	s, err := Start(opts, func() error { return nil })
	must(t, err)
	t.Cleanup(s.Stop)
	return s
}

// A killed process loses nothing that the kernel has; a power cut would.
func TestEveryWriteIsSynced(t *testing.T) {
	if !start(t, Options{}).server.JetStreamConfig().SyncAlways {
		t.Fatal("writes are not synced")
	}
}

func TestEveryBitOfABlockIsChecked(t *testing.T) {
	t.Parallel()
	s := start(t, Options{})
	conn, err := s.ConnectStore(nil)
	must(t, err)
	defer conn.Close()
	js, err := jetstream.New(conn)
	must(t, err)
	_, err = js.CreateStream(t.Context(), jetstream.StreamConfig{Name: "PAGES"})
	must(t, err)
	for i := range 10 {
		_, err := js.PublishMsg(t.Context(), &nats.Msg{Subject: "PAGES", Header: nats.Header{"Part": {"1/1"}}, Data: fmt.Append(nil, "page ", i)})
		must(t, err)
	}
	data, err := os.ReadFile(filepath.Join(StreamFiles{dataDir: s.dataDir, Stream: "PAGES"}.dir(), "msgs", "1.blk"))
	must(t, err)
	if len(data) == 0 {
		t.Fatal("the block is empty")
	}
	for bit := range 8 * len(data) {
		data[bit/8] ^= 1 << (bit % 8)
		block, err := scanBlock("PAGES", 1, data)
		if err != nil || block.damaged != 1 || len(bytes.Join(block.intact, nil)) < len(data)*8/10 {
			t.Fatalf("with bit %d flipped, %d places are damaged (%v)", bit, block.damaged, err)
		}
		data[bit/8] ^= 1 << (bit % 8)
	}
}

func TestPasswordsRotateAndAWithdrawnOneLosesItsConnections(t *testing.T) {
	t.Parallel()
	old, fresh := strings.Repeat("o", 24), strings.Repeat("f", 24)
	var file atomic.Pointer[[]string]
	read := func() ([]string, error) {
		if lines := file.Load(); lines != nil {
			return *lines, nil
		}
		return nil, os.ErrPermission
	}
	file.Store(&[]string{old})
	s := start(t, Options{Listen: "127.0.0.1:0", AgentSecrets: read, Clients: map[string]Client{"ant": {Passwords: read, Watch: true}}})
	for user, password := range map[string]func(string) string{
		"ant":                  func(value string) string { return value },
		wire.UserPrefix + "n1": func(value string) string { return wire.Password(value, "n1") },
	} {
		login := func(value string, want error) *nats.Conn {
			t.Helper()
			conn, err := nats.Connect(s.ClientURL(), nats.UserInfo(user, password(value)), nats.NoReconnect())
			if !errors.Is(err, want) {
				t.Fatalf("%s with %s gave %v; want %v", user, value, err, want)
			}
			t.Cleanup(conn.Close)
			return conn
		}
		file.Store(&[]string{old})
		login(fresh, nats.ErrAuthorization)
		file.Store(&[]string{fresh, old})
		before, after := login(old, nil), login(fresh, nil)

		file.Store(nil)
		login(fresh, nats.ErrAuthorization)
		s.logins.revoke()
		must(t, errors.Join(before.Flush(), after.Flush()))

		closed := before.StatusChanged(nats.CLOSED)
		file.Store(&[]string{fresh})
		login(old, nats.ErrAuthorization)
		s.logins.revoke()
		<-closed
		must(t, after.Flush())
	}
}

func FuzzARepairedBlockIsWhole(f *testing.F) {
	f.Add([]byte("cmp\x01\x08\xff\x06\x00\x00S2sTwO12345678"))
	f.Add(append([]byte{34, 0, 0, 0x80}, make([]byte, 30)...))
	f.Fuzz(func(t *testing.T, stored []byte) {
		data, _ := inflate(stored, new(bytes.Buffer))
		block, err := scanBlock("PAGES", 1, data)
		must(t, err)
		repaired := bytes.Join(block.intact, nil)
		if block.damaged == 0 && !bytes.Equal(repaired, data) {
			t.Errorf("%d of %d bytes are kept, and no damage is told", len(repaired), len(data))
		}
		if again, err := scanBlock("PAGES", 1, repaired); err != nil || again.damaged > 0 {
			t.Errorf("%d places are still damaged (%v)", again.damaged, err)
		}
	})
}
