//go:build e2e

package e2e

import (
	"regexp"
	"strings"
	"testing"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/test/fakenode"
	"github.com/nodemend/nodemend/test/lab"
	"github.com/nodemend/nodemend/test/site"
)

func TestAJobGetsANoteAndIsNamedInTheAccount(t *testing.T) {
	t.Parallel()
	s := site.Start(t, site.Options{})
	job := s.Slurm.StartJob(node, "sleep 600", "--time=60")
	s.Slurm.Run("scontrol", "update", "JobId="+job, "AdminComment=the site's own")
	breakPort(s, fakenode.PortDownUntilReboot)
	incident := s.Await(node, bus.Waiting, "job")
	describeJob := func() string { return s.Slurm.Run("scontrol", "show", "job", job) }
	site.Eventually(t, "the job has a note", func() bool { return strings.Contains(describeJob(), incident.ID) })
	s.Restart()
	s.AwaitRepeats()

	wantText(t, describeJob(), "the site's own", "nodemend drained "+node+" for IB_port_down")
	want(t, "notes", strings.Count(describeJob(), incident.ID), 1)
	wantText(t, s.Run("explain", node), job+" of root", "free by")
}

// The site's route sends every alert to nodemend, its own included.
func TestAPersonIsToldThroughAlertmanagerUntilItIsSettled(t *testing.T) {
	t.Parallel()
	s := site.New(t, site.Options{NoCloud: true})
	useAlertmanager(s)
	s.WriteFile("policies/rules/99-site.yaml", "rules: [{name: anything, when: 'event.source != \"slurm\"', issue: anything, playbook: general}]")
	s.WriteFile("policies/gate/site.rego", `package nodemend.gate
decision := {"verdict": "approval", "reason": "ask first"} if input.action == "reboot"`)
	s.Serve()
	awaitAlert := func(name, command string) {
		t.Helper()
		site.Eventually(t, name+" fires", func() bool { return len(s.Alertmanager.Firing(name)) == 1 })
		alert := s.Alertmanager.Firing(name)[0]
		want(t, "the alert's node", alert.Labels["nodemend_node"], node)
		wantText(t, alert.Annotations["command"], command)
		s.AwaitRepeats()
	}
	awaitResolved := func(name string) {
		t.Helper()
		site.Eventually(t, name+" is resolved", func() bool { return len(s.Alertmanager.Firing(name)) == 0 })
	}

	breakPort(s, fakenode.PortDownForGood)
	awaitAlert("NodemendApproval", "nodemend approve "+node)
	s.Run("approve", node)
	awaitResolved("NodemendApproval")

	awaitAlert("NodemendAttention", "nodemend retry "+node)
	setPort(s, fakenode.PortUp)
	s.Run("retry", node)
	awaitResolved("NodemendAttention")
	awaitMended(t, s)
	s.AwaitRepeats()

	want(t, "incidents", len(s.Incidents()), 1)
	want(t, "faults", len(s.Account(node).Faults), 1)
	want(t, "its own alerts came back and were ignored", s.Metric(`nodemend_events_total{fate="unmatched"}`) > 0, true)
}

func TestAHeldNodeIsKeptOutOfPowerSavingOrStatusSaysHow(t *testing.T) {
	t.Parallel()
	s := site.Start(t, site.Options{Lab: lab.Options{Conf: []string{
		"SuspendProgram=/bin/true", "ResumeProgram=/bin/true", "PartitionName=cloud Nodes=ALL SuspendTime=3600",
	}}})
	job := s.Slurm.StartJob(node, "sleep 600")
	breakPort(s, fakenode.PortDownUntilReboot)
	wantAdvice := func(setting string) {
		site.Eventually(t, "status warns", func() bool { return strings.Contains(s.Run("status"), "WARNING") })
		wantText(t, s.Run("status"), "power saving", setting)
	}
	exempt := func() bool {
		return regexp.MustCompile(`SuspendExcNodes += ` + node + `\n`).MatchString(s.Slurm.Run("scontrol", "show", "config"))
	}
	switch {
	case lab.REST():
		wantAdvice("SuspendExcStates=DRAIN")
	case s.Slurm.Release() < "23.02": // which cannot exempt a node while it runs
		wantAdvice("SuspendExcParts")
	default:
		site.Eventually(t, "the node is exempt", exempt)
		s.Slurm.Run("scancel", job)
		awaitMended(t, s)
		want(t, "the node is still exempt", exempt(), false)
		want(t, "status warns", strings.Contains(s.Run("status"), "WARNING"), false)
	}
}
