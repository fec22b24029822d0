// Package natsd runs the NATS server that is embedded in nodemend: its accounts and logins, and its files.
package natsd

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/rs/zerolog"

	"github.com/nodemend/nodemend/internal/lib/secret"
)

const (
	handshakeTimeout = 15 * time.Second
	// pingInterval drops a dead node's connection in about a minute, after which calls to it fail at once.
	pingInterval = 20 * time.Second
	// These leave room for 10,000 agents that all connect anew, and for the store's own calls to all of them.
	maxConnections   = 32 << 10
	maxSubscriptions = 64 << 10
	// noStoreLimit replaces NATS's own limit, which is fixed by the free space at the start.
	noStoreLimit = 1 << 60
)

// Options configure the server.
type Options struct {
	DataDir string
	// Listen is the host:port for tools and agents. Empty means that only this process can connect.
	Listen string
	// CertFile and KeyFile make Listen take TLS only.
	CertFile, KeyFile string
	// Clients are the tools that may connect, by name.
	Clients map[string]Client
	// FollowedStream is the stream on which a tool that follows has its durable consumer.
	FollowedStream string
	// AgentSecrets lets agents connect, each with a password derived from one of the secrets for its node.
	AgentSecrets secret.Source
	// RevokedAgents is the file of [wire.Revocations].
	RevokedAgents string
	// AgentTokens lets agents connect with a token that it accepts.
	AgentTokens TokenCheck
	Log         zerolog.Logger
}

// Server is a running embedded server. It holds the lock on its data directory.
type Server struct {
	server   *server.Server
	dataDir  string
	lock     *flock.Flock
	logins   *logins
	password string // the store's own, which never leaves the process
	log      zerolog.Logger

	cancel     context.CancelFunc
	background sync.WaitGroup
}

// Start locks the data directory, calls repair while no file in it is open, and starts the server.
func Start(opts Options, repair func() error) (*Server, error) {
	if opts.DataDir == "" {
		return nil, errors.New("the store needs data_dir or nats.url")
	}
	// NATS writes as it recovers its streams, and may skip one that fails.
	if err := NeedRoom(opts.DataDir, MinFreeBytes); err != nil {
		return nil, err
	}
	config, err := serverOptions(opts)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(opts.DataDir, 0o700); err != nil {
		return nil, fmt.Errorf("create the data directory: %w", err)
	}
	s := &Server{dataDir: opts.DataDir, password: rand.Text(), log: opts.Log}
	if s.lock, err = lockFile(filepath.Join(opts.DataDir, lockName)); err != nil {
		return nil, fmt.Errorf("lock the data directory %s: %w", opts.DataDir, err)
	}
	if err = repair(); err == nil {
		err = s.start(config, opts)
	}
	if err != nil {
		s.lock.Close()
		return nil, err
	}
	var running context.Context
	running, s.cancel = context.WithCancel(context.Background())
	s.background.Go(func() { s.logins.keepWatch(running) })
	s.background.Go(func() { s.reopenAfterWriteErrors(running) })
	return s, nil
}

func (s *Server) start(config *server.Options, opts Options) (err error) {
	s.logins = newLogins(config.Users, s.password, opts)
	config.CustomClientAuthentication = s.logins
	if s.server, err = server.NewServer(config); err != nil {
		return fmt.Errorf("configure the embedded NATS server: %w", err)
	}
	s.logins.server = s.server
	log := &serverLog{log: opts.Log.With().Str("component", "nats").Logger(), aboutClients: zerolog.BurstSampler{Burst: 60, Period: time.Minute}}
	s.server.SetLogger(log, false, false)
	// Start returns once the server is ready, and reports a failure only to its log.
	s.server.Start()
	if failure := log.fatal.Load(); failure != nil {
		s.server.Shutdown()
		s.server.WaitForShutdown()
		return fmt.Errorf("start the embedded NATS server: %s", *failure)
	}
	return nil
}

// CheckOptions says why Start would refuse the options, and starts nothing.
func CheckOptions(opts Options) error {
	_, err := serverOptions(opts)
	return err
}

func serverOptions(opts Options) (*server.Options, error) {
	config := &server.Options{
		ServerName:        "nodemend",
		JetStream:         true,
		StoreDir:          opts.DataDir,
		SyncAlways:        true,
		JetStreamMaxStore: noStoreLimit,
		NoSigs:            true,
		DontListen:        opts.Listen == "",
		// Every agent connects at once after a restart.
		AuthTimeout:  handshakeTimeout.Seconds(),
		TLSTimeout:   handshakeTimeout.Seconds(),
		PingInterval: pingInterval,
		MaxConn:      maxConnections,
		MaxSubs:      maxSubscriptions,
	}
	if opts.AgentSecrets != nil {
		if _, err := validAgentSecrets(opts.AgentSecrets)(); err != nil {
			return nil, err
		}
	}
	if opts.CertFile != "" {
		var err error
		if config.TLSConfig, err = secret.ServerTLS(opts.CertFile, opts.KeyFile, opts.Log); err != nil {
			return nil, fmt.Errorf("nats.tls: %w", err)
		}
	}
	if opts.Listen != "" {
		host, portText, err := net.SplitHostPort(opts.Listen)
		port, portErr := strconv.ParseUint(portText, 10, 16)
		if err != nil || portErr != nil {
			return nil, fmt.Errorf("nats.listen is %q; want host:port", opts.Listen)
		}
		config.Host, config.Port = host, int(port)
		if port == 0 {
			config.Port = server.RANDOM_PORT
		}
	}
	return config, addAccounts(config, opts)
}

// ConnectStore connects to the account that has the streams.
func (s *Server) ConnectStore(options []nats.Option) (*nats.Conn, error) {
	return s.connect(storeUser, options)
}

// ConnectAgents connects to the account that the agents log in to.
func (s *Server) ConnectAgents(options []nats.Option) (*nats.Conn, error) {
	return s.connect(agentsUser, options)
}

func (s *Server) connect(user string, options []nats.Option) (*nats.Conn, error) {
	conn, err := nats.Connect("", append(options, nats.InProcessServer(s.server), nats.UserInfo(user, s.password))...)
	if err != nil {
		return nil, fmt.Errorf("connect to the embedded NATS server: %w", err)
	}
	return conn, nil
}

// ClientURL returns where the server listens, or "" if nowhere.
func (s *Server) ClientURL() string {
	if s.server.Addr() == nil {
		return ""
	}
	return s.server.ClientURL()
}

// Stop shuts the server down and unlocks its data directory.
func (s *Server) Stop() {
	s.cancel()
	s.background.Wait()
	s.server.Shutdown()
	s.server.WaitForShutdown()
	s.lock.Close()
}
