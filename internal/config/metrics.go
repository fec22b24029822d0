package config

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/nodemend/nodemend/internal/cluster/metrics"
	"github.com/nodemend/nodemend/internal/lib/httpurl"
	scrape "github.com/nodemend/nodemend/responders/metrics"
)

// Metrics is where Slurm's metrics come from.
type Metrics struct {
	// Source is one of metrics.FromSlurm, FromSlurmctld and FromPrometheus.
	Source           string
	Interval, MaxAge time.Duration
	// Each of these is nil unless it has a URL.
	Slurmctld  *scrape.SlurmctldSettings
	Prometheus *scrape.PrometheusSettings
}

type metricsText struct {
	Source    word     `yaml:"source"`
	Interval  duration `yaml:"interval"`
	MaxAge    duration `yaml:"max_age"`
	Slurmctld struct {
		URLs      []word `yaml:"url"`
		TokenFile word   `yaml:"token_file"`
		CAFile    word   `yaml:"ca_file"`
	} `yaml:"slurmctld"`
	Prometheus struct {
		URL       word            `yaml:"url"`
		TokenFile word            `yaml:"token_file"`
		CAFile    word            `yaml:"ca_file"`
		Prefix    word            `yaml:"prefix"`
		Labels    map[string]word `yaml:"labels"`
		Headers   map[string]word `yaml:"headers"`
	} `yaml:"prometheus"`
}

var promName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

func (r *reader) metrics(c *Config, t metricsText) {
	m := &c.Metrics
	m.Interval = r.duration("metrics.interval", t.Interval, max(4*c.Slurm.Poll, time.Second))
	slowest := max(m.Interval, c.Slurm.Poll)
	if m.MaxAge = r.duration("metrics.max_age", t.MaxAge, max(metrics.DefaultMaxAge, 3*slowest)); m.MaxAge <= slowest {
		r.fail(t.MaxAge.Line, "metrics.max_age must be longer than metrics.interval and slurm.poll, or the figures go stale between readings")
	}

	m.Source = metrics.FromSlurm
	if p := t.Prometheus; p.URL.Value != "" {
		m.Source = metrics.FromPrometheus
		m.Prometheus = &scrape.PrometheusSettings{
			URL: r.metricsURL("metrics.prometheus.url", p.URL, "http://host:9090"), Access: r.access(p.TokenFile, p.CAFile),
			Prefix: p.Prefix.Value, Labels: r.promLabels(p.Labels), MaxAge: m.MaxAge,
		}
		m.Prometheus.Headers = r.promHeaders(p.Headers)
		if p.Prefix.Value != "" && !promName.MatchString(strings.ReplaceAll(p.Prefix.Value, ":", "_")) {
			r.fail(p.Prefix.Line, "metrics.prometheus.prefix must be the start of a metric's name, such as crusoe_")
		}
	} else {
		unused := slices.AppendSeq([]word{p.TokenFile, p.CAFile, p.Prefix}, maps.Values(p.Labels))
		unused = slices.AppendSeq(unused, maps.Values(p.Headers))
		r.needsURL("metrics.prometheus", unused...)
	}
	if s := t.Slurmctld; len(s.URLs) > 0 {
		m.Source = metrics.FromSlurmctld
		m.Slurmctld = &scrape.SlurmctldSettings{Access: r.access(s.TokenFile, s.CAFile)}
		for _, w := range s.URLs {
			m.Slurmctld.URLs = append(m.Slurmctld.URLs, r.metricsURL("metrics.slurmctld.url", w, "http://host:6817"))
		}
	} else {
		r.needsURL("metrics.slurmctld", s.TokenFile, s.CAFile)
	}

	if t.Source.Value != "" {
		m.Source = r.choice("metrics.source", t.Source, metrics.FromSlurm, metrics.FromSlurmctld, metrics.FromPrometheus)
	}
	if (m.Source == metrics.FromSlurmctld && m.Slurmctld == nil) || (m.Source == metrics.FromPrometheus && m.Prometheus == nil) {
		r.fail(t.Source.Line, "metrics.source: %s needs metrics.%[1]s.url", m.Source)
	}
}

// metricsURL takes no password and no query, since status and the log show the URL.
func (r *reader) metricsURL(key string, w word, example string) string {
	_, valid := httpurl.Parse(w.Value)
	switch {
	case !valid:
		r.fail(w.Line, "%s must be like %s", key, example)
	case strings.ContainsAny(w.Value, "@?#"):
		r.fail(w.Line, "%s takes no password and no query; a token goes into token_file", key)
	case strings.ContainsAny(w.Value, "<> "):
		r.fail(w.Line, "%s has a space, or a <placeholder> that is not filled in", key)
	}
	return w.Value
}

func (r *reader) access(tokenFile, caFile word) scrape.Access {
	return scrape.Access{Token: r.secret(tokenFile).Read, CAFile: r.path(caFile.Value)}
}

func (r *reader) promLabels(words map[string]word) map[string]string {
	labels := map[string]string{}
	for name, w := range words {
		labels[name] = w.Value
		if !promName.MatchString(name) {
			r.fail(w.Line, "metrics.prometheus.labels: %q is not a label's name", name)
		}
	}
	return labels
}

func (r *reader) promHeaders(words map[string]word) map[string]string {
	headers := map[string]string{}
	for name, w := range words {
		headers[name] = w.Value
		if err := scrape.CheckHeader(name, w.Value); err != nil {
			r.fail(w.Line, "metrics.prometheus.headers: %v", err)
		}
	}
	return headers
}
