package server

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/nodemend/nodemend/internal/alertmanager/ingest"
	"github.com/nodemend/nodemend/internal/controller/people"
	"github.com/nodemend/nodemend/internal/server/api"
	"github.com/nodemend/nodemend/internal/store"
)

// firstPollPatience is how long readiness waits for Slurm. Webhooks are stored without it.
const firstPollPatience = 2 * time.Second

var actingGauge = prometheus.NewDesc("nodemend_acting", "1 on the nodemend that acts, 0 on a standby.", nil, nil)

// routes answers HTTP, from the term if there is one.
type routes struct {
	server *Server
	// options is what a term and a standby have in common.
	options api.Options
	standby http.Handler
	started time.Time
}

func newRoutes(s *Server) (*routes, error) {
	c := s.config
	_, webhookErr := c.WebhookToken.Accepted()
	_, operatorErr := c.OperatorToken.Accepted()
	_, proxyErr := c.Proxy.Secret.Accepted()
	if err := errors.Join(webhookErr, operatorErr, proxyErr); err != nil {
		return nil, err
	}
	if !c.WebhookToken.Set() || !c.OperatorToken.Set() {
		s.log.Warn().Msg("a token is not set under auth, so anyone who can connect may use its routes")
	}
	options := api.Options{WebhookTokens: c.WebhookToken.Source(), OperatorTokens: c.OperatorToken.Source(), OpenPage: c.Web.Open, Log: sampled(s.log)}
	if c.Proxy.Secret.Set() {
		options.Proxy = &api.Proxy{Header: c.Proxy.Header, Secrets: c.Proxy.Secret.Source(), Operators: c.Proxy.Operators}
	}
	return &routes{server: s, options: options}, nil
}

// findStoredToken is for a standby. It reads the store each time, so a token that is revoked fails there at once too.
func (s *Server) findStoredToken(ctx context.Context, id string) (people.Hashed, error) {
	var tokens people.Tokens
	data, err := s.store.ReadOwn(ctx, store.TokensRecord)
	if err == nil {
		err = tokens.Restore(data)
	}
	return tokens.Find(id), err
}

func (r *routes) attachStore() {
	s, registry := r.server, prometheus.NewRegistry()
	webhooks := prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "nodemend_webhook_requests_total", Help: "Webhooks with the right token, by the status of the answer.",
	}, []string{"code"})
	registry.MustRegister(r, webhooks, s.agents.gauge(), collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	r.options.Webhook = promhttp.InstrumentHandlerCounter(webhooks, ingest.Webhook(s.webhookSink(), s.log, r.heardWebhook))
	r.options.Metrics, r.options.Ready = promhttp.HandlerFor(registry, promhttp.HandlerOpts{}), r.ready

	standby := r.options
	standby.FindToken = s.findStoredToken
	standby.Forward = func(w http.ResponseWriter, request *http.Request) error {
		return api.Forward(s.store.Peers(), w, request)
	}
	r.standby, r.started = api.Handler(standby), time.Now()
}

func (r *routes) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	if t := r.server.term.Load(); t != nil && t.shouldAnswer() {
		t.handler.ServeHTTP(w, request)
	} else {
		r.standby.ServeHTTP(w, request)
	}
}

func (r *routes) heardWebhook(receiver string, delivery store.Delivery) {
	if t := r.server.term.Load(); t != nil {
		for _, hear := range t.webhookListeners {
			hear(receiver, delivery)
		}
	}
}

func (r *routes) ready() error {
	if t := r.server.term.Load(); time.Since(r.started) < firstPollPatience && !r.server.stoodBy.Load() && (t == nil || !t.hasLooked()) {
		return errors.New("waiting for the first poll of Slurm")
	}
	if !r.server.store.Connected() {
		return errors.New("NATS is away")
	}
	return r.server.store.Full()
}

// Describe leaves the collector unchecked, since a standby has fewer metrics.
func (r *routes) Describe(chan<- *prometheus.Desc) {}

// Collect gives the controller's metrics only where it acts, so that sums over all nodemends are right.
func (r *routes) Collect(out chan<- prometheus.Metric) {
	acting := 0.0
	if t := r.server.term.Load(); t != nil {
		t.controller.Collect(out)
		if t.store.Leased() {
			acting = 1
		}
	}
	out <- prometheus.MustNewConstMetric(actingGauge, prometheus.GaugeValue, acting)
}
