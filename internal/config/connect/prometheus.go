package connect

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/nodemend/nodemend/deploy/prometheus"
	"github.com/nodemend/nodemend/internal/lib/yamlfile"
)

const (
	rulesFolder = "nodemend-rules"
	rulesGlob   = rulesFolder + "/*.yml"
	// scrapeJob is the name by which the shipped rules know nodemend's metrics.
	scrapeJob = "nodemend"
)

// Prometheus adds the shipped alerting rules, unless it loads them already, and a job that scrapes nodemend.
func Prometheus(file string, site Site) (*Edit, error) {
	e, err := open(file, "promtool", "check", "config")
	if err != nil {
		return nil, err
	}
	if yamlfile.Get(e.root(), "route") != nil {
		return nil, fmt.Errorf("%s has a route, so it is not Prometheus's configuration", file)
	}
	ruleFiles, errRules := e.list(e.root(), "rule_files")
	jobs, errJobs := e.list(e.root(), "scrape_configs")
	address, errURL := url.Parse(site.URL)
	if err := errors.Join(errRules, errJobs, errURL); err != nil {
		return nil, err
	}
	if !e.loadsShippedRules(ruleFiles) {
		e.addRules(ruleFiles)
	}
	if !slices.ContainsFunc(jobs.Content, func(job *yaml.Node) bool { return yamlfile.TextOf(job, "job_name") == scrapeJob }) {
		targets := mapping(field("targets", listOfOne(yamlfile.String(address.Host))))
		job := mapping(textField("job_name", scrapeJob), textField("scheme", address.Scheme), field("static_configs", listOfOne(targets)), site.tlsConfig())
		jobs.Content = append(jobs.Content, job)
		e.added("a job that scrapes nodemend")
	}
	if yamlfile.Get(e.root(), "alerting") == nil {
		e.Notes = append(e.Notes, "it has no section alerting, so its alerts reach no Alertmanager")
	}
	return e, nil
}

// loadsShippedRules also finds those that a person has put elsewhere, since each alert would then fire twice.
func (e *Edit) loadsShippedRules(ruleFiles *yaml.Node) bool {
	for _, pattern := range ruleFiles.Content {
		glob := pattern.Value
		if !filepath.IsAbs(glob) {
			glob = e.path(glob)
		}
		names, _ := filepath.Glob(glob) // Prometheus refuses a bad pattern
		for _, name := range names {
			if data, err := os.ReadFile(name); err == nil && strings.Contains(string(data), "alert: NodemendDown") {
				return true
			}
		}
	}
	return false
}

func (e *Edit) addRules(ruleFiles *yaml.Node) {
	for name, data := range prometheus.Files() {
		if _, err := os.Lstat(e.path(path.Join(rulesFolder, name))); errors.Is(err, fs.ErrNotExist) {
			e.beside[path.Join(rulesFolder, name)] = data
		}
	}
	listed := slices.ContainsFunc(ruleFiles.Content, func(pattern *yaml.Node) bool { return pattern.Value == rulesGlob })
	if !listed {
		ruleFiles.Content = append(ruleFiles.Content, yamlfile.String(rulesGlob))
	}
	if !listed || len(e.beside) > 0 {
		e.added("the shipped alerting rules, in " + rulesFolder + "/")
	}
}
