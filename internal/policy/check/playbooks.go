package check

import (
	"slices"
	"strconv"
	"strings"

	"github.com/nodemend/nodemend/internal/lib/yamlfile"
	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/rules"
)

func (c *checker) playbooks() {
	for _, playbook := range c.Playbooks {
		for _, rung := range playbook.Rungs {
			c.unverified(playbook, rung)
		}
		for _, s := range playbook.Steps {
			c.arguments(playbook.File, s)
		}
	}
}

// unverified finds a rung after which a node could return with its fault, since no check looks for it.
func (c *checker) unverified(playbook rules.PlaybookOutline, rung rules.RungOutline) {
	// A site's command, or a query, may see anything.
	if slices.ContainsFunc(rung.Verify, func(check string) bool { return c.Steps[check].Command || check == step.PromQL }) {
		return
	}
	verifies := func(check string) bool { return slices.Contains(rung.Verify, check) }
	isVerified := func(remedy string) bool {
		seenBy := c.Steps.Definition(remedy).VerifiedBy
		return seenBy == nil || slices.ContainsFunc(seenBy, verifies)
	}
	at, name := yamlfile.Place{Line: rung.Line}, strings.Join(rung.Do, " + ")
	switch {
	case len(playbook.Shown) > 0 && !slices.ContainsFunc(playbook.Shown, verifies):
		c.add(playbook.File, at, "nothing verifies %q: the fault is shown by %s, and none of that runs again after it; add one to verify",
			name, strings.Join(slices.Compact(slices.Clone(playbook.Shown)), ", "))
	case !slices.ContainsFunc(rung.Do, isVerified):
		c.add(playbook.File, at, "nothing verifies %q: no check after it looks at what it mends; add %s to verify", name, step.Lookup(rung.Do[0]).VerifiedBy[0])
	}
}

func (c *checker) arguments(file string, s rules.StepOutline) {
	for _, issue := range sortedKeys(s.Arguments) {
		if s.Name == step.PromQL && !c.Steps[s.Name].Command {
			if _, err := step.PromQLBounds(s.Arguments[issue]); err != nil {
				c.add(file, yamlfile.Place{Line: s.Line}, "%v", err)
			}
		}
		var issues []string
		open := false // an issue with {{ }} may come out as anything
		for _, rule := range c.Rules {
			start, _, varies := strings.Cut(rule.Issue, "{{")
			open = open || (varies && strings.HasPrefix(issue, start))
			if !varies {
				issues = append(issues, start)
			}
		}
		if meant := misspelt(issue, issues); meant != "" && !open {
			c.add(file, yamlfile.Within(c.Files[file], s.Line, issue, 0), "by_issue: no rule makes the issue %q; did you mean %q?", issue, meant)
		}
	}
}

// baselines finds a list that was written without its brackets, which reads as one size that no VM has.
func (c *checker) baselines() {
	for i, sku := range c.Checks.SKUs {
		for _, size := range sku.VMSizes {
			if strings.ContainsAny(strings.TrimSpace(size), ",; ") {
				at := yamlfile.Find(c.Files[c.ChecksFile], "skus", strconv.Itoa(i), "vm_sizes")
				c.add(c.ChecksFile, at, "vm_sizes: %.80q reads as one size; write a list as [a, b]", size)
			}
		}
	}
}
