package google

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/internal/step/provider"
)

type permissions struct {
	Permissions []string `json:"permissions"`
}

// examine signs in, reads, and asks IAM about the rights to write.
func (c *compute) examine(ctx context.Context, exam provider.Exam) {
	const fix = "correct the section google, and check the network's way to Google"
	err := exam.Connect(func(ctx context.Context) error {
		for _, zone := range c.zones {
			if _, err := c.instances(ctx, zone); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		exam.Fail(err, fix)
		return
	}
	summary := "the " + c.credential + " credential signs in, and may list the VMs of " + c.project
	node, err := exam.Node()
	if err != nil {
		exam.Pass(summary)
		exam.Skip("its rights on a node's VM were not tried, since " + err.Error())
		return
	}
	needed := []string{mayGet}
	if exam.Reports() {
		needed = append(needed, mayReport, mayStart)
	}
	if exam.Restarts() {
		needed = append(needed, mayReset)
	}
	problems := c.tryVM(ctx, node.Name, needed, exam.Reports())
	conclude(exam, problems, fix, summary+"; on "+node.Name+" it has "+strings.Join(needed, ", "))
}

func (c *compute) tryVM(ctx context.Context, node string, needed []string, reports bool) (problems []error) {
	vm, err := c.find(ctx, node)
	if err != nil {
		return []error{err}
	}
	body := step.Memo(permissions{needed})
	granted, err := call[permissions](ctx, c, request{path: vm.path() + "/testIamPermissions", body: body, right: mayList})
	missing := slices.DeleteFunc(slices.Clone(needed), func(right string) bool { return slices.Contains(granted.Permissions, right) })
	if err == nil && len(missing) > 0 {
		err = refusal("add that to its role in the project "+c.project, "nodemend's service account lacks %s on %s", strings.Join(missing, ", "), node)
	}
	_, unlisted := c.operations(ctx, vm)
	problems = []error{err, unlisted}
	if reports {
		problems = append(problems, vm.reportable())
	}
	return problems
}

// examine tries each label on one worker's host as a dry run, which passes the role and the admission policy too.
func (g *gke) examine(ctx context.Context, exam provider.Exam) {
	const fix = "see the check kubernetes"
	var hosts map[string]string
	err := exam.Connect(func(ctx context.Context) (err error) {
		hosts, err = g.cluster.WorkerHosts(ctx)
		return err
	})
	if err != nil {
		exam.Fail(err, fix)
		return
	}
	if len(hosts) == 0 {
		exam.Skip("no worker has a host to try it on")
		return
	}
	host, err := g.cluster.Host(ctx, slices.Min(slices.Collect(maps.Values(hosts))))
	if err != nil {
		exam.Fail(err, fix)
		return
	}
	summary := "the host " + host.Name + " runs " + host.KubeletVersion
	var problems []error
	try := func(action string, unfit error, labels, annotations map[string]string) {
		if unfit == nil && g.enforces {
			summary += ", and may be " + action
			unfit = g.cluster.TryLabel(ctx, host, labels, annotations)
		}
		problems = append(problems, unfit)
	}
	if exam.Reports() {
		labels, annotations := reportMarks(step.Request{}, host)
		try("reported", reportable(host), labels, annotations)
	}
	if exam.Restarts() {
		try("rebooted", rebootsFrom.neededBy(host, "reboot.method: gke"), rebootLabels, nil)
	}
	if !g.enforces {
		summary += "; the right to label it is tried in enforce mode"
	}
	conclude(exam, problems, fix, summary)
}

func conclude(exam provider.Exam, problems []error, fix, summary string) {
	problems = slices.DeleteFunc(problems, func(err error) bool { return err == nil })
	for _, err := range problems {
		exam.Fail(err, fix)
	}
	if len(problems) == 0 {
		exam.Pass(summary)
	}
}
