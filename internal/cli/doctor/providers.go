package doctor

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/internal/step/provider"
)

// providerChecks has a check for each kind of provider. A provider's first request must end with links.
func (x *exam) providerChecks(links context.Context, grace time.Duration) (checks []namedCheck) {
	connect := func(request func(context.Context) error) error {
		_, err := begin(links, grace, func(ctx context.Context) (struct{}, error) { return struct{}{}, request(ctx) })()
		return err
	}
	if x.config.Shares != nil {
		checks = append(checks, namedCheck{"providers", x.checkShares})
	}
	for _, kind := range provider.Kinds() {
		checks = append(checks, namedCheck{kind.Name, func(ctx context.Context) findings {
			return x.checkProvider(ctx, &providerExam{x: x, kind: kind, connect: connect})
		}})
	}
	return checks
}

func (x *exam) checkProvider(ctx context.Context, e *providerExam) findings {
	p, configured := x.parts.providers[e.kind.Name]
	switch {
	case p.err != nil:
		return failedWith(p.err, "correct the section "+e.kind.Name)
	case p.Doctor != nil:
		p.Doctor(ctx, e)
		return e.found
	case configured:
		return skipped("it has nothing to try")
	case e.Restarts():
		return failed("a playbook uses "+e.kind.Step+", and nothing is set up to carry it out", "set "+e.kind.Needs+", or add a command of that name")
	case e.kind.Name != provider.Kinds()[0].Name || x.parts.canReport() || x.config.Shares != nil || !e.Reports(): // one warning is enough
		return skipped("it is not configured")
	}
	var keys []string
	for _, kind := range provider.Kinds() {
		if len(kind.Categories) > 0 {
			keys = append(keys, kind.Needs)
		}
	}
	return warned("there is nowhere to report a node to, so replace asks a person",
		"set "+strings.Join(keys, " or ")+", or add a command named replace that opens a ticket")
}

// providerExam is the [provider.Exam] of one provider.
type providerExam struct {
	x       *exam
	kind    provider.Kind
	connect func(func(context.Context) error) error
	found   findings
}

func (e *providerExam) Connect(request func(context.Context) error) error { return e.connect(request) }

func (e *providerExam) Reports() bool {
	p, _ := e.x.policy() // its own check tells of an error
	return p.uses(step.Replace)
}

// Restarts is false where a site's command has taken the method's name.
func (e *providerExam) Restarts() bool {
	p, _ := e.x.policy()
	_, replaced := e.x.config.Commands[e.kind.Method()]
	return !replaced && (e.x.rebootsBy(e.kind.Method()) || p.uses(e.kind.Step))
}

// Node gives one of the provider's own, and prefers one that could tell which VM it is.
func (e *providerExam) Node() (provider.Node, error) {
	visits, err := e.x.answered()
	if err != nil {
		return provider.Node{}, err
	}
	snapshot, _ := e.x.snapshot() // the visited nodes were picked from it
	nodeOf := func(v visit) cluster.Node {
		return snapshot.Nodes[slices.IndexFunc(snapshot.Nodes, func(n cluster.Node) bool { return n.Name == v.node })]
	}
	if visits = slices.DeleteFunc(visits, func(v visit) bool { return !e.x.inShare(e.kind.Name, nodeOf(v)) }); len(visits) == 0 {
		return provider.Node{}, blocked("none of its nodes has answered")
	}
	v := visits[max(0, slices.IndexFunc(visits, func(v visit) bool { return v.IdentityError == "" }))]
	return provider.Node{Node: nodeOf(v), Identity: v.Identity, IdentityError: text.Line(v.IdentityError, maxNodeWords)}, nil
}

func (e *providerExam) Pass(summary string) { e.found = append(e.found, passed("%s", summary)...) }

func (e *providerExam) Skip(why string) { e.found = append(e.found, skipped(why)...) }

func (e *providerExam) Warn(problem, fix string) { e.found = append(e.found, warned(problem, fix)...) }

func (e *providerExam) Fail(err error, fix string) {
	e.found = append(e.found, failedWith(err, fix)...)
}
