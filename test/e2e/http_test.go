//go:build e2e

package e2e

import (
	"net/http"
	"strings"
	"testing"

	"github.com/nodemend/nodemend/test/site"
)

func TestAReloadOverHTTPAnswersWithTheMistakesOrTheRevision(t *testing.T) {
	t.Parallel()
	const rules = "policies/rules/60-site.yaml"
	s := site.Start(t, site.Options{Transport: site.FakeSSH})
	_, before := s.Post("/-/reload", "operator", "")

	s.WriteFile(rules, "rules:\n  - {name: cable, when: event.name ==, issue: cable, playbook: ib-port-down}\n")
	status, answer := s.Post("/-/reload", "operator", "")
	want(t, "the status for a broken policy", status, http.StatusInternalServerError)
	wantText(t, answer, "60-site.yaml:2")

	s.WriteFile(rules, "rules:\n  - {name: cable, when: event.name == 'Cable', issue: cable, playbook: ib-port-down}\n")
	status, answer = s.Post("/-/reload", "operator", "")
	want(t, "the status for a sound policy", status, http.StatusOK)
	wantText(t, answer, "revision")
	want(t, "the revision is the old one", answer == before, false)
}

func TestAlertsCutFromAGroupAreCountedAndShown(t *testing.T) {
	t.Parallel()
	s := site.Start(t, site.Options{Transport: site.FakeSSH})

	status, answer := s.Post("/webhooks/alertmanager", "webhook", `{"version": "4", "status": "firing", "truncatedAlerts": 7,
		"alerts": [{"status": "firing", "labels": {"alertname": "Other"}, "startsAt": "2026-01-01T00:00:00Z", "fingerprint": "1"}]}`)
	if status/100 != 2 {
		t.Fatalf("the webhook was refused: %d %s", status, answer)
	}

	site.Eventually(t, "the cut alerts are counted", func() bool { return s.Metric(`nodemend_events_total{fate="truncated"`) == 7 })
	site.Eventually(t, "status shows them", func() bool { return strings.Contains(s.Run("status"), "7 truncated") })
	wantText(t, s.Run("status"), "set max_alerts: 0")
}
