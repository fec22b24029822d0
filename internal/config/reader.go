package config

import (
	"cmp"
	"fmt"
	"net"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/nodemend/nodemend/internal/lib/yamlfile"
)

// reader checks the file's values and fills in the defaults.
type reader struct {
	file, dir string
	findings  yamlfile.Findings
}

func (r *reader) fail(line int, format string, args ...any) {
	r.findings.Add(r.file, line, format, args...)
}

func (r *reader) config(t fileText) *Config {
	c := &Config{
		Dir:           r.dir,
		Enforce:       r.choice("mode", t.Mode, "observe", "enforce") == "enforce",
		Listen:        cmp.Or(r.address("listen", t.Listen), "127.0.0.1:9780"),
		DataDir:       r.path(cmp.Or(t.DataDir.Value, "data")),
		Retention:     r.retention(t.Retention),
		Bundles:       r.bundles(t.Bundles),
		LogLevel:      r.choice("log_level", t.LogLevel, "info", "debug", "warn", "error"),
		TLS:           r.tls("tls", t.TLS),
		WebhookToken:  r.secret(t.Auth.WebhookTokenFile),
		OperatorToken: r.secret(t.Auth.OperatorTokenFile),
		Proxy:         r.proxy(t.Auth),
		RebootTimeout: r.duration("reboot.timeout", t.Reboot.Timeout, 15*time.Minute),
		Commands:      r.commands(t.Commands),
	}
	c.Providers = r.providers(c, &t)
	if c.Enforce && (!c.WebhookToken.Set() || !c.OperatorToken.Set()) {
		r.fail(t.Mode.Line, "enforce needs auth.webhook_token_file and auth.operator_token_file, even on loopback: "+
			"the cluster's users can log in to the same machine")
	}
	r.policy(c, t.Policy)
	r.slurm(c, t.Slurm)
	r.nats(c, t.NATS)
	r.nodes(c, t.Nodes)
	r.racks(c, t.Racks)
	c.Alertmanager = r.alertmanager(t.Alertmanager)
	c.Feed = r.feed(t.Feed)
	c.Web = r.web(c, t.Web)
	r.metrics(c, t.Metrics)
	r.kubernetes(c, t.Kubernetes)
	if c.Transport == TransportAgent && c.NATSURL == "" && !c.AgentSecret.Set() && !c.AgentsHaveTokens() {
		r.fail(t.Nodes.Transport.Line, "nodes.transport: agent needs nats.listen and nats.agent_secret_file, or nats.url")
	}
	r.jobs(c, t.Jobs)
	r.rebootMethods(c, t.Reboot.Method)
	c.Shares = r.shares(c, t.Shares)
	return c
}

// choice returns the value in lower case. The first option is the default.
func (r *reader) choice(key string, w word, options ...string) string {
	value := strings.ToLower(strings.TrimSpace(w.Or(options[0])))
	if !slices.Contains(options, value) {
		r.fail(w.Line, "%s cannot be %q%s", key, w.Value, yamlfile.Suggest(value, options))
	}
	return value
}

func (r *reader) duration(key string, d duration, fallback time.Duration) time.Duration {
	const shortest = 10 * time.Millisecond
	value := yamlfile.DurationOr(d, fallback)
	if value < shortest {
		r.fail(d.Line, "%s must be at least %s", key, shortest)
	}
	return value
}

func (r *reader) address(key string, w word) string {
	if w.Value == "" {
		return ""
	}
	_, port, err := net.SplitHostPort(w.Value)
	if _, badPort := strconv.ParseUint(port, 10, 16); err != nil || badPort != nil {
		r.fail(w.Line, "%s must be host:port, not %q", key, w.Value)
	}
	return w.Value
}

func (r *reader) path(path string) string {
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(r.dir, path)
}

func (r *reader) secret(w word) Secret {
	return Secret{path: r.path(w.Value), place: fmt.Sprintf("%s:%d", r.file, w.Line)}
}

// argv leaves a bare program name to PATH.
func (r *reader) argv(key string, line int, argv []string) []string {
	switch {
	case len(argv) == 0 || argv[0] == "":
		r.fail(line, "%s needs a program to run", key)
	case len(argv) == 1 && strings.Contains(argv[0], " -"):
		r.fail(line, "%s runs with no shell; write it as a list, such as [program, -flag, value]", key)
	case strings.Contains(argv[0], "/"):
		argv[0] = r.path(argv[0])
	}
	return argv
}

// needsURL refuses the other keys of a section that has no url.
func (r *reader) needsURL(key string, others ...word) {
	for _, w := range others {
		if w.Value != "" {
			r.fail(w.Line, "%s stays off until %[1]s.url is set", key)
			return
		}
	}
}
