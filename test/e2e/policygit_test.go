//go:build e2e

package e2e

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/test/site"
)

const (
	siteRules   = "policies/rules/60-site.yaml"
	cableRule   = "rules:\n  - {name: cable, when: event.name == 'Cable', issue: cable, playbook: ib-port-down, seen_by: [ib-links]}\n"
	siteTests   = "policies/tests/site.yaml"
	failingTest = "scenarios: [{name: a fan drains, timeline: [{node: gpu-1, alert: {name: Fan}, expect: {actions: [drain, undrain]}}]}]"
)

func awaitStatus(t *testing.T, s *site.Site, phrase string) (status string) {
	t.Helper()
	site.Eventually(t, "status says "+phrase, func() bool {
		status = s.Run("status")
		return strings.Contains(status, phrase)
	})
	return status
}

func TestOnlyGoodCommitsGoLive(t *testing.T) {
	t.Parallel()
	s := site.New(t, site.Options{Transport: site.FakeSSH})
	remote := s.Path("remote.git")
	git := func(args ...string) string {
		t.Helper()
		cmd := exec.Command("git", append([]string{"-C", s.Dir, "-c", "user.name=Op", "-c", "user.email=op@example.com"}, args...)...)
		cmd.Env = append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull)
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("git %v: %v\n%s", args, err, out)
		}
		return strings.TrimSpace(string(out))
	}
	push := func() (commit string) {
		git("add", "policies")
		git("commit", "--message=change")
		git("push", "--force", remote, "HEAD:refs/heads/main")
		return git("rev-parse", "HEAD")[:12]
	}
	move := func(from, to string) {
		if err := os.Rename(from, to); err != nil {
			t.Fatal(err)
		}
	}
	git("init")
	git("init", "--bare", remote)
	first := push()
	s.Configure(fmt.Sprintf("{policy: {dir: null, git: {url: remote.git, ref: main, folder: policies, interval: 200ms}}, alertmanager: {url: %q}}", s.Alertmanager.URL))
	s.Serve()
	wantText(t, s.Run("status"), "@"+first, "remote.git, ref main, folder policies")

	s.WriteFile(siteRules, strings.Replace(cableRule, "'Cable'", "", 1))
	wantText(t, awaitStatus(t, s, push()+" is refused"), "@"+first, "policies/rules/60-site.yaml:2")
	want(t, "the metric after a broken commit", s.Metric("nodemend_policy_last_reload_successful"), 0)
	site.Eventually(t, "the alert fires", func() bool { return len(s.Alertmanager.Firing("NodemendPolicyBroken")) == 1 })

	s.WriteFile(siteRules, cableRule)
	s.WriteFile(siteTests, failingTest)
	wantText(t, awaitStatus(t, s, push()+" is refused"), "@"+first, "a fan drains")
	status, answer := s.Post("/-/reload", "operator", "")
	want(t, "the answer to a reload", status, http.StatusInternalServerError)
	wantText(t, answer, "a fan drains")

	git("reset", "--hard", first)
	s.WriteFile(siteRules, cableRule)
	good := push()
	awaitStatus(t, s, "@"+good)
	site.Eventually(t, "the metric recovers", func() bool { return s.Metric("nodemend_policy_last_reload_successful") == 1 })

	move(remote, remote+".away")
	awaitStatus(t, s, "cannot be fetched")
	s.Kill()
	s.Serve()
	wantText(t, s.Run("status"), "@"+good, "cannot be fetched")
	want(t, "the metric while git is away", s.Metric("nodemend_policy_last_reload_successful"), 0)
	s.Alertmanager.Fire(site.NewAlert("Cable", node))
	s.Await(node, bus.Closed)
	for _, entry := range s.Account(node).Timeline {
		wantText(t, entry.Revision, "@"+good)
	}
	wantText(t, s.Run("explain", node), "@"+good)

	move(remote+".away", remote)
	site.Eventually(t, "git is back", func() bool { return s.Metric("nodemend_policy_last_reload_successful") == 1 })
}

func TestAFolderThatFailsItsTestsStartsAndIsFollowed(t *testing.T) {
	t.Parallel()
	const warning = "THE POLICY FAILS ITS CHECKS OR TESTS"
	s := site.New(t, site.Options{Transport: site.FakeSSH})
	s.WriteFile(siteTests, failingTest)
	s.Serve()
	wantText(t, s.Run("status"), warning, "a fan drains")
	wantText(t, s.Log(), warning)
	want(t, "the policy is verified", s.Metric("nodemend_policy_verified"), 0)

	s.WriteFile(siteRules, strings.ReplaceAll(cableRule, "Cable", "Fan"))
	site.Eventually(t, "the change goes live by itself", func() bool { return s.Metric("nodemend_policy_verified") == 1 })
	want(t, "status still warns", strings.Contains(s.Run("status"), warning), false)
}
