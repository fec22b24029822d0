package doctor

import (
	"context"
	"sync"
	"time"

	"github.com/nodemend/nodemend/internal/cluster/metrics"
	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/server"
	"github.com/nodemend/nodemend/internal/step"
	scrape "github.com/nodemend/nodemend/responders/metrics"
)

// readMetrics gives what it could read together with the source's error.
func (x *exam) readMetrics(ctx context.Context) (metrics.Latest, error) {
	latest := metrics.Latest{MaxAge: x.config.Metrics.MaxAge}
	sources, err := server.MetricSources(x.config, x.parts.slurm)
	if err != nil {
		return latest, err
	}
	var reading sync.WaitGroup
	var queueErr error
	if sources.Queue != nil && x.parts.slurmErr == nil {
		reading.Go(func() {
			jobs, err := sources.Queue.Queue(ctx)
			if err == nil {
				latest.Readings[metrics.OfQueue] = metrics.CountQueue(jobs, time.Now())
				_, err = sources.Queue.Completed(ctx)
			}
			queueErr = err
		})
	}
	if sources.Source != nil {
		latest.Readings[metrics.OfSource], err = sources.Source.Read(ctx)
	}
	reading.Wait()
	if sources.Source == nil {
		err = queueErr
	}
	return latest, err
}

func (x *exam) checkMetrics(ctx context.Context) findings {
	found, m := x.checkSource(), x.config.Metrics
	switch p, _ := x.policy(); { // its own check tells of an error
	case !p.uses(step.PromQL):
	case m.Prometheus == nil:
		found = append(found, failed("a playbook has a promql check, and there is no query API", "set metrics.prometheus.url")...)
	case m.Source != metrics.FromPrometheus:
		api, err := scrape.NewPrometheus(*m.Prometheus)
		if err == nil {
			err = api.CheckAccess(ctx)
		}
		if err != nil {
			found = append(found, failedWith(err, "check the url, token_file and ca_file of metrics.prometheus")...)
		}
	}
	return found
}

func (x *exam) checkSource() findings {
	source := x.config.Metrics.Source
	latest, err := x.metrics()
	if source == metrics.FromSlurm {
		if _, pollErr := x.snapshot(); pollErr != nil {
			return skipped(string(noSlurm))
		} else if err != nil {
			return failedWith(err, "make squeue and sdiag work for "+x.user+", and check the files that the section metrics names")
		}
		return passed("read from Slurm itself")
	}
	if err != nil {
		return failedWith(err, "check metrics."+source+", or set metrics.source: slurm")
	}
	known := 0
	for _, sample := range latest.Row("", time.Now()) {
		if sample.From == source {
			known++
		}
	}
	return passed("%s gives %s", source, text.Count(known, "figure"))
}
