package server

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/rs/zerolog"

	"github.com/nodemend/nodemend/internal/config"
	"github.com/nodemend/nodemend/internal/lib/secret"
)

func listen(ctx context.Context, c *config.Config, log zerolog.Logger) (_ net.Listener, err error) {
	var secured *tls.Config
	if c.TLS.CertFile != "" {
		if secured, err = secret.ServerTLS(c.TLS.CertFile, c.TLS.KeyFile, log); err != nil {
			return nil, fmt.Errorf("tls: %w", err)
		}
	} else if c.TLS.On() {
		return nil, errors.New("to serve, tls needs cert_file and key_file; ca_file alone is for the commands on another machine")
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", c.Listen)
	if err != nil {
		return nil, fmt.Errorf("%w; is another nodemend running?", err)
	}
	if secured != nil {
		listener = tls.NewListener(listener, secured)
	}
	return listener, nil
}

// sampled bounds the lines that anyone who can connect may cause.
func sampled(log zerolog.Logger) zerolog.Logger {
	return log.Sample(&zerolog.BurstSampler{Burst: 10, Period: time.Minute})
}
