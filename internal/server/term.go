package server

import (
	"context"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/nodemend/nodemend/internal/alertmanager/ingest"
	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/controller"
	"github.com/nodemend/nodemend/internal/controller/people"
	"github.com/nodemend/nodemend/internal/controller/view"
	"github.com/nodemend/nodemend/internal/server/api"
	"github.com/nodemend/nodemend/rules"
)

// term is one stretch of acting, with all that only the acting nodemend does. Nothing of it outlasts the lease.
type term struct {
	*Server
	controller *controller.Controller
	began      time.Time
	api        api.Options
	handler    http.Handler
	// companions run beside the controller until their context ends, and linkSources say how they fare.
	companions       []func(context.Context)
	linkSources      []func() view.Link
	webhookListeners []ingest.Listener
}

// beginTerm loads the incidents. Nothing is done to the cluster until the term runs.
func (s *Server) beginTerm(ctx context.Context) (t *term, err error) {
	if err := s.migrateStore(ctx); err != nil {
		return nil, err
	}
	c, t := s.config, &term{Server: s}
	options := controller.Options{
		Store: s.store, Executor: s.responders.Executor, Poll: c.Slurm.Poll, Log: s.log,
		Policy: s.policy.latest.Load().Policy, LoadPolicy: func() (*rules.Policy, error) { return s.policy.reload(ctx) },
		Links: t.links, Metrics: s.metrics, Settings: s.settings(),
		PolicyPending: s.policy.pending,
		Records:       view.Records{Began: s.store.Created(), Retention: c.Retention},
	}
	options.Ended, _ = s.metrics.Queue.(cluster.EndedReader) // the bare backend, which the demo lacks
	if s.store.Shared() {
		options.Name, options.Leased = s.name(), s.store.Leased
	}
	if t.controller, err = controller.New(ctx, options); err != nil {
		return nil, err
	}
	if hosts := s.responders.Hosts; hosts != nil {
		hosts.Serve(t.controller.LastDrain)
	}
	s.policy.attach(t.controller)
	if err := t.attachAlertmanager(ctx, c); err != nil {
		return nil, err
	}
	if err := t.attachFeed(c); err != nil {
		return nil, err
	}
	t.attachNotices()
	t.attachOwnerNotifier(c)
	s.responders.bundles.controller.Store(t.controller)
	t.began = time.Now()
	t.api = s.routes.options
	t.api.Controller = t.controller
	t.api.VerifyStorage = StorageVerifier(c, s.responders, s.policy.checks)
	t.api.Backup = s.writeBackup
	t.api.Checks = s.policy.checks
	t.api.Raise = s.raise
	t.api.PackBundle = s.responders.bundles.Pack
	t.api.FindToken = func(_ context.Context, id string) (people.Hashed, error) { return t.controller.Tokens.Find(id), nil }
	t.handler = api.Handler(t.api)
	s.term.Store(t)
	return t, nil
}

// run acts until ctx ends or the store is lost, and returns once no effect is under way.
func (t *term) run(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	if conn := t.store.Agents(); conn != nil {
		stop, err := listenToHeartbeats(conn, t.agentChecks, t.onHeartbeat)
		if err != nil {
			return err
		}
		defer stop()
	}
	// A write that was cut short would keep the controller from storing its last results.
	tidying, stopTidying := context.WithCancel(context.WithoutCancel(ctx))
	group.Go(func() error {
		t.tidy(tidying)
		return nil
	})
	group.Go(func() error {
		defer stopTidying()
		return t.controller.Run(ctx)
	})
	if t.store.Shared() {
		group.Go(func() error {
			return api.ServeStandbys(ctx, t.store.Peers(), api.ForStandbys(t.api), func() bool { return t.store.Leased() && t.hasLooked() })
		})
	}
	for _, run := range t.companions {
		group.Go(func() error {
			run(ctx)
			return nil
		})
	}
	return group.Wait()
}

// attach runs a companion beside the controller, and shows its link in status.
func (t *term) attach(run func(context.Context), link func() view.Link) {
	t.companions = append(t.companions, run)
	t.linkSources = append(t.linkSources, link)
}

// hasLooked reports whether Slurm has been tried, or has had its time.
func (t *term) hasLooked() bool {
	select {
	case <-t.controller.Polled():
		return true
	default:
		return time.Since(t.began) >= firstPollPatience
	}
}

// shouldAnswer reports whether this term should answer a request. With its lease lapsed it still does
// while no other acts, so that status can tell of the outage.
func (t *term) shouldAnswer() bool {
	return !t.store.Shared() || (t.hasLooked() && (t.store.Leased() || !api.ActiveReplicaAnswers(t.store.Peers())))
}

func (t *term) links() []view.Link {
	var links []view.Link
	for _, link := range t.linkSources {
		links = append(links, link())
	}
	if err := t.store.Full(); err != nil {
		links = append(links, view.Link{Name: "disk", Error: err.Error()})
	}
	return links
}
