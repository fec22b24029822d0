// Package server puts the store, the controller and the HTTP routes together, as a configuration says.
package server

import (
	"cmp"
	"context"
	"errors"
	"net"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"
	"golang.org/x/sync/errgroup"

	"github.com/nodemend/nodemend/internal/config"
	"github.com/nodemend/nodemend/internal/controller"
	"github.com/nodemend/nodemend/internal/core"
	"github.com/nodemend/nodemend/internal/server/api"
	"github.com/nodemend/nodemend/internal/store"
)

const shutdownGrace = 3 * time.Second

// Server is a nodemend that has its port and its store.
type Server struct {
	config     *config.Config
	responders *Responders
	metrics    controller.MetricSources
	log        zerolog.Logger
	listener   net.Listener
	store      *store.Store
	routes     *routes
	agents     roster
	policy     *livePolicy
	// term is nil while it stands by.
	term    atomic.Pointer[term]
	stoodBy atomic.Bool
}

// New checks all that can be checked, and takes the port and the store. Call Run after it.
func New(ctx context.Context, c *config.Config, e *Responders, log zerolog.Logger) (_ *Server, err error) {
	policy, policyErr := startPolicy(ctx, c, log)
	storeOptions, storeErr := StoreOptions(c, log)
	sources, sourcesErr := MetricSources(c, e.Slurm)
	_, alertmanagerErr := c.Alertmanager.Token.Read()
	_, feedErr := newFeed(c, log)
	s := &Server{config: c, responders: e, metrics: sources, log: log, policy: policy, agents: roster{latest: map[string]time.Time{}}}
	e.bundles = cmp.Or(e.bundles, newBundles(c)) // the demo's responders have none
	s.routes, err = newRoutes(s)
	if err := errors.Join(policyErr, err, storeErr, sourcesErr, alertmanagerErr, feedErr); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			s.close()
		}
	}()
	if s.listener, err = listen(ctx, c, log); err != nil {
		return nil, err
	}
	if s.store, err = store.Open(ctx, storeOptions); err != nil {
		return nil, err
	}
	policy.keep()
	if c.Transport == config.TransportAgent {
		useAgents(e, s.store.Agents())
	}
	s.routes.attachStore()
	if !s.store.Shared() {
		if _, err := s.beginTerm(ctx); err != nil {
			return nil, err
		}
	}
	log.Info().Str("mode", c.Mode()).Str("listen", s.Addr()).Str("policy", policy.latest.Load().Policy.Revision).Msg("nodemend has started")
	return s, nil
}

// Addr is where the server listens.
func (s *Server) Addr() string { return s.listener.Addr().String() }

// Controller is nil while the server stands by, which it never does with the embedded store.
func (s *Server) Controller() *controller.Controller {
	if t := s.term.Load(); t != nil {
		return t.controller
	}
	return nil
}

// Reload loads the policy again. A failure is logged, and status shows it.
func (s *Server) Reload(ctx context.Context) {
	if c := s.Controller(); c != nil {
		_, _ = c.Reload(ctx)
	} else if _, err := s.policy.reload(ctx); err != nil {
		s.log.Error().Err(err).Msg("the policy does not load, so the last good one is kept")
	}
}

// Run serves until ctx ends, which is no error.
func (s *Server) Run(ctx context.Context) error {
	defer s.close()
	web := api.NewServer(s.routes, sampled(s.log))
	group, running := errgroup.WithContext(ctx)
	group.Go(func() error {
		if s.store.Shared() {
			return s.takeTurns(running)
		}
		return s.term.Load().run(running)
	})
	group.Go(func() error {
		s.policy.follow(running)
		return nil
	})
	group.Go(func() error { return web.Serve(s.listener) })
	group.Go(func() error {
		<-running.Done()
		grace, cancel := context.WithTimeout(context.Background(), shutdownGrace)
		defer cancel()
		return errors.Join(web.Shutdown(grace), web.Close())
	})
	if err := group.Wait(); ctx.Err() == nil {
		return err
	}
	s.log.Info().Msg("nodemend has stopped")
	return nil
}

func (s *Server) close() {
	if s.listener != nil {
		s.listener.Close()
	}
	if s.store != nil {
		s.store.Close()
	}
}

// settings adds to CoreSettings what only a running server has: test jobs, and routes that are open to anyone.
// None counts as open in enforce mode, where only the demo runs with no tokens.
func (s *Server) settings() core.Settings {
	settings := CoreSettings(s.config)
	settings.RunsJobs = s.config.Slurm.REST == nil
	settings.OpenWebhook = !settings.Enforce && !s.config.WebhookToken.Set()
	settings.OpenOrders = !settings.Enforce && !s.config.OperatorToken.Set()
	return settings
}
