package store

import (
	"fmt"
	"testing"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go/jetstream"
)

func sizedAccount(t *testing.T, limits string) Options {
	settings := &server.Options{}
	must(t, settings.ProcessConfigString(fmt.Sprintf(`
		jetstream: {store_dir: %q, max_file_store: 3GB}
		listen: "127.0.0.1:-1"
		no_auth_user: nodemend
		accounts: {A: {users: [{user: nodemend}], jetstream: {max_bytes_required: true, %s}}}`, t.TempDir(), limits)))
	settings.NoSigs = true
	return Options{URL: startServer(t, settings).ClientURL()}
}

func TestAnAccountThatRequiresSizesGetsStreamsThatFit(t *testing.T) {
	t.Parallel()
	for _, limits := range []string{"", "max_file: 64MB", "max_file: 2GB, disk_max_stream_bytes: 100MB"} {
		t.Run(limits, func(t *testing.T) {
			t.Parallel()
			opts, restored := sizedAccount(t, limits), sizedAccount(t, limits)
			_, err := Inspect(patience(t), opts)
			must(t, err)
			must(t, restore(t, restored, backUp(t, usedStore(t, opts))))
			s := open(t, restored)
			wantUsedStore(t, s)
			for _, stream := range []jetstream.Stream{s.events, s.state} {
				if config := stream.CachedInfo().Config; config.Discard != jetstream.DiscardNew {
					t.Errorf("%s would drop messages when it is full", config.Name)
				}
			}
		})
	}
}

func TestAnAccountWithNoRoomIsRefusedByName(t *testing.T) {
	t.Parallel()
	opts := sizedAccount(t, "max_file: 2MB")
	_, err := Inspect(patience(t), opts)
	wantError(t, err, "max_bytes_required")
	_, err = Open(patience(t), opts)
	wantError(t, err, "max_bytes_required")
}
