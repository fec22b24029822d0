//go:build e2e

package e2e

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/test/certificate"
	"github.com/nodemend/nodemend/test/fakeazure"
	"github.com/nodemend/nodemend/test/site"
)

// marker starts each secret that the test makes up.
const marker = "Zq7MARKED"

// findings is a search for secrets in whatever nodemend lets others see.
type findings struct {
	t       *testing.T
	secrets *regexp.Regexp
}

func (f findings) search(where, text string) {
	f.t.Helper()
	if text == "" {
		f.t.Errorf("%s is empty, so the search proves nothing", where)
	} else if at := f.secrets.FindStringIndex(text); at != nil {
		f.t.Errorf("%s holds a secret: %q", where, text[max(0, at[0]-200):min(len(text), at[1]+30)])
	}
}

// searchArguments looks at a process's children until stop.
func (f findings) searchArguments(pid int) (stop func()) {
	done := make(chan struct{})
	var looking sync.WaitGroup
	looking.Go(func() {
		for tick := time.Tick(20 * time.Millisecond); ; {
			lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
			for _, list := range lists {
				children, _ := os.ReadFile(list) // threads and children come and go
				for _, child := range strings.Fields(string(children)) {
					if argv, _ := os.ReadFile("/proc/" + child + "/cmdline"); len(argv) > 0 {
						f.search("the process list", string(argv))
					}
				}
			}
			select {
			case <-done:
				return
			case <-tick:
			}
		}
	})
	return func() { close(done); looking.Wait() }
}

func TestNoSecretIsInALogMessagePageBackupOrProcess(t *testing.T) {
	t.Parallel()
	s, natsAddress := site.New(t, site.Options{Transport: site.FakeSSH}), site.FreeAddress(t)
	certificate.Write(t, s.Path("tls.crt"), s.Path("tls.key"))
	basic := base64.StdEncoding.EncodeToString([]byte("ann:" + marker + "-url"))
	found := findings{t, regexp.MustCompile(strings.Join([]string{
		marker, regexp.QuoteMeta(basic), regexp.QuoteMeta(fakeazure.ClientSecret), regexp.QuoteMeta(strings.Split(s.ReadFile("tls.key"), "\n")[2]),
	}, "|"))}

	// Every neighbour fails, with an error page that quotes the request.
	var asked sync.Map
	tattler := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		who, _, _ := strings.Cut(r.URL.Path[1:], "/")
		asked.Store(who, true)
		if body, _ := io.ReadAll(r.Body); len(body) > 0 {
			found.search("a message to "+who, string(body))
		}
		w.Header().Set("WWW-Authenticate", "Basic")
		http.Error(w, fmt.Sprint(r.Header.Get("Authorization"), r.Header.Get("X-Slurm-User-Token"), " may not have ", r.URL.Path), http.StatusUnauthorized)
	}))
	t.Cleanup(tattler.Close)
	withPassword := strings.Replace(tattler.URL, "//", "//ann:"+marker+"-url@", 1)
	for _, name := range []string{"webhook.token", "operator.token", "tool.password", "agent.secret", "alerts.token", "metrics.token", "jwt.token", "nats.password"} {
		s.WriteFile(name, marker+"-is-in-the-file-"+name+"\n")
	}
	s.WriteFile("feed.url", tattler.URL+"/feed/"+marker+"-feed")
	s.WriteFile("tell", "env >&2; env | grep -v ^AZURE_CLIENT_SECRET=; cat; cat /proc/$$/cmdline /proc/$PPID/cmdline\n")
	s.Configure(fmt.Sprintf(`{log_level: debug,
		nats: {listen: %q, agent_secret_file: agent.secret, tls: {cert_file: tls.crt, key_file: tls.key}, clients: {tool: {password_file: tool.password}}},
		alertmanager: {url: "%[2]s/alerts", token_file: alerts.token}, feed: {url_file: feed.url, quiet: 100ms},
		metrics: {prometheus: {url: "%[2]s/metrics", token_file: metrics.token}},
		commands: {site-check: {argv: [sh, -c, '. ./tell >>told; exit 1']}}}`, natsAddress, tattler.URL))
	s.WriteFile("policies/rules/10-site.yaml", "rules: [{name: marked, when: event.name == 'Marked', issue: marked, playbook: marked}]")
	s.WriteFile("policies/playbooks/marked.yaml", "{confirm: [site-check], remedies: [[reboot], [replace]], verify: [site-check]}")
	s.Serve()
	stop := found.searchArguments(s.PID())
	if stranger, err := bus.Connect("tls://"+natsAddress, "tool", marker+"-mistyped", trusting(s)); err == nil {
		stranger.Close()
		t.Error("a wrong password was let in")
	}
	s.Alertmanager.Fire(site.NewAlert("Marked", node))
	s.Await(node, bus.Replacing)
	site.Eventually(t, "every neighbour has failed", func() bool {
		_, alerts := asked.Load("alerts")
		_, feed := asked.Load("feed")
		return alerts && feed
	})
	stop()

	commands := func(lines ...string) {
		for _, line := range lines {
			out, _ := s.Try(strings.Fields(line)...) // an error must hold no secret either
			found.search("the output of "+line, out)
		}
	}
	commands("status", "status --json", "explain --json "+node, "incidents --json", "report --json", "history export", "doctor", "doctor --json")
	for _, path := range []string{"/", "/metrics", "status", "fleet", "incidents", "incidents/" + node, "nodes/" + node, "report", "policy"} {
		if path[0] != '/' {
			path = "/api/v1/page/" + path
		}
		found.search(path, string(s.Get(path)))
	}
	found.search("what the site's command was given", s.ReadFile("told"))
	backup, err := gzip.NewReader(bytes.NewReader(s.Get("/api/v1/backup")))
	if err != nil {
		t.Fatal(err)
	}
	unpacked, err := io.ReadAll(backup)
	want(t, "the error in reading the backup", err, nil)
	wantText(t, string(unpacked), `"step":"site-check","verdict":"fail"`)
	found.search("the backup", string(unpacked))
	s.Stop()
	found.search("the log", s.Log())
	// STATE's files hold every message that went out on NATS.
	var stored strings.Builder
	err = filepath.WalkDir(s.Path("data"), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			var data []byte
			data, err = os.ReadFile(path)
			stored.Write(data)
		}
		return err
	})
	want(t, "the error in reading the store", err, nil)
	wantText(t, stored.String(), `"step":"site-check","verdict":"fail"`)
	found.search("the store", stored.String())

	// These cannot be set together with the others, or leave nodemend unable to repair.
	s.Configure(fmt.Sprintf(`{alertmanager: {url: "%[1]s/alerts", token_file: ""}, slurm: {backend: rest, rest: {url: "%[2]s/slurm", token_file: jwt.token}}}`, withPassword, tattler.URL))
	s.Serve()
	site.Eventually(t, "status tells of Slurm's refusal", func() bool { return strings.Contains(string(s.Get("/api/v1/status")), "refuses the token") })
	commands("status --json")
	s.Stop()
	found.search("the second log", s.Log())
	s.Configure(fmt.Sprintf(`{policy: {dir: "", git: {url: "%s/git"}}, nats: null}`, withPassword))
	for _, nats := range []string{`url: "nats://ann:` + marker + `@%s"`, `url: "nats://%s", user: ann, password_file: nats.password`} {
		s.Configure("nats: {" + fmt.Sprintf(nats, natsAddress) + "}")
		commands("doctor --json")
	}
	for _, who := range []string{"metrics", "slurm", "git"} {
		_, was := asked.Load(who)
		want(t, who+" was asked", was, true)
	}
}
