package store

import (
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/nodemend/nodemend/internal/agent/wire"
)

const (
	handshakeTimeout = 15 * time.Second
	// pingInterval drops a dead node's connection in about a minute, after which calls to it fail at once.
	pingInterval = 20 * time.Second
)

var errLocked = errors.New("another nodemend is using it")

type embeddedServer struct {
	server   *server.Server
	lock     *os.File
	password string // the store's own, which never leaves the process
}

func startEmbedded(opts Options) (*embeddedServer, error) {
	if opts.DataDir == "" {
		return nil, errors.New("the store needs data_dir or nats.url")
	}
	e := &embeddedServer{password: rand.Text()}
	config, err := serverOptions(opts, e.password)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(opts.DataDir, 0o700); err != nil {
		return nil, fmt.Errorf("create the data directory: %w", err)
	}
	if e.lock, err = lockFile(filepath.Join(opts.DataDir, "lock")); err != nil {
		return nil, fmt.Errorf("lock the data directory %s: %w", opts.DataDir, err)
	}
	users := &logins{listed: config.Users, agentSecret: opts.AgentSecret}
	config.CustomClientAuthentication = users
	if e.server, err = server.NewServer(config); err != nil {
		e.lock.Close()
		return nil, fmt.Errorf("configure the embedded NATS server: %w", err)
	}
	users.server = e.server
	log := &serverLog{log: opts.Log.With().Str("component", "nats").Logger()}
	e.server.SetLogger(log, false, false)
	// Start returns once the server is ready, and reports a failure only to its log.
	e.server.Start()
	if failure := log.fatal.Load(); failure != nil {
		e.stop()
		return nil, fmt.Errorf("start the embedded NATS server: %s", *failure)
	}
	return e, nil
}

func serverOptions(opts Options, password string) (*server.Options, error) {
	config := &server.Options{
		ServerName: "nodemend",
		JetStream:  true,
		StoreDir:   opts.DataDir,
		SyncAlways: true,
		NoSigs:     true,
		DontListen: opts.Listen == "",
		// Every agent connects at once after a restart.
		AuthTimeout:  handshakeTimeout.Seconds(),
		TLSTimeout:   handshakeTimeout.Seconds(),
		PingInterval: pingInterval,
	}
	if opts.AgentSecret != "" {
		if err := wire.CheckSecret(opts.AgentSecret); err != nil {
			return nil, err
		}
	}
	if opts.CertFile != "" {
		certificate, err := tls.LoadX509KeyPair(opts.CertFile, opts.KeyFile)
		if err != nil {
			return nil, fmt.Errorf("nats.tls: %w", err)
		}
		config.TLSConfig = &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12}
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
	return config, addAccounts(config, password, opts.Clients)
}

func (e *embeddedServer) connect(user string, options []nats.Option) (*nats.Conn, error) {
	conn, err := nats.Connect("", append(options, nats.InProcessServer(e.server), nats.UserInfo(user, e.password))...)
	if err != nil {
		return nil, fmt.Errorf("connect to the embedded NATS server: %w", err)
	}
	return conn, nil
}

func (e *embeddedServer) stop() {
	e.server.Shutdown()
	e.server.WaitForShutdown()
	e.lock.Close()
}
