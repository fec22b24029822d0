package server

import (
	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/cluster/metrics"
	"github.com/nodemend/nodemend/internal/config"
	"github.com/nodemend/nodemend/internal/controller"
	"github.com/nodemend/nodemend/internal/executor"
	"github.com/nodemend/nodemend/internal/step"
	scrape "github.com/nodemend/nodemend/responders/metrics"
)

// useMetrics adds the promql check.
func useMetrics(e *executor.Executor, c *config.Config) error {
	if c.Metrics.Prometheus == nil {
		e.Steps[step.PromQL] = impossible("no query API is configured; set metrics.prometheus.url")
		return nil
	}
	api, err := scrape.NewPrometheus(*c.Metrics.Prometheus)
	if err == nil {
		e.Steps[step.PromQL] = withTimeout(api.Check)
	}
	return err
}

// MetricSources builds what Slurm's metrics are read from. It contacts nothing.
func MetricSources(c *config.Config, backend cluster.Scheduler) (s controller.MetricSources, err error) {
	s = controller.MetricSources{Interval: c.Metrics.Interval, MaxAge: c.Metrics.MaxAge}
	if c.Kubernetes != nil { // the backend is then a wrapper
		if backend, err = Scheduler(c); err != nil {
			return s, err
		}
	}
	s.Queue, _ = backend.(cluster.QueueReader) // the demo's Slurm has no queue

	// A token is read for each request, but a file that is missing now is a mistake to stop at.
	if p := c.Metrics.Prometheus; p != nil {
		if _, err := p.Token(); err != nil {
			return s, err
		}
	}
	switch c.Metrics.Source {
	case metrics.FromPrometheus:
		s.Source, err = scrape.NewPrometheus(*c.Metrics.Prometheus)
	case metrics.FromSlurmctld:
		_, err = c.Metrics.Slurmctld.Token()
		if err == nil {
			s.Source, err = scrape.NewSlurmctld(*c.Metrics.Slurmctld)
		}
	}
	return s, err
}
