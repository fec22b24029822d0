package probe

import (
	"context"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/step"
)

const (
	// quickLimit is for programs that answer at once on a working node.
	quickLimit = 15 * time.Second
	// bootRecheck is the delay between looks at something that is still starting.
	bootRecheck = 3 * time.Second
)

// visit is one call of one step on one node.
//
// Many of its methods return a *step.Result, which callers name settled. It is nil if the step can go on.
// Otherwise it is the step's result, such as unknown for a node that does not answer.
type visit struct {
	host Host
	req  step.Request
	opts Options
	// sku is never nil: with no baseline, all its fields are unset.
	sku *step.SKU

	evidence []bus.Evidence
	// runs has the speeds of each run of a load test so far.
	runs [][]float64
	// sawNVIDIA is set once the node has shown a GPU of NVIDIA's, or its driver.
	sawNVIDIA bool
	// progress is how far a fix has got, whichever way the call ends.
	progress step.Progress
}

func newVisit(host Host, req step.Request, opts Options) *visit {
	if req.Checks == nil {
		req.Checks = &step.Checks{}
	}
	sku := req.Checks.SKUOf(req.Node, req.Incident.Identity.VMSize)
	if sku == nil {
		sku = &step.SKU{}
	}
	return &visit{host: host, req: req, opts: opts, sku: sku, progress: req.Progress}
}

// run runs c, and keeps all that it wrote as evidence.
func (v *visit) run(ctx context.Context, c Command) (Output, error) {
	out, err := v.host.Run(ctx, c)
	v.evidence = append(v.evidence, Record(c, out, err))
	return out, err
}

// change runs a command of a fix, which is then at least Maybe done. A result means that it went wrong.
func (v *visit) change(ctx context.Context, c Command) *step.Result {
	out, err := v.run(ctx, c)
	if !NeverRan(err) {
		v.progress = step.Maybe
	}
	switch {
	case err != nil:
		return new(v.couldNot(c.String(), err))
	case out.Exit != 0:
		return new(step.Resultf(step.Fail, "`%s` ended with exit %d: %s", c, out.Exit, text.Line(out.Text(), 160)))
	}
	return nil
}

// readFiles leaves the evidence of a successful read for show to fill in.
func (v *visit) readFiles(ctx context.Context, what string, patterns ...string) (map[string]string, error) {
	files, err := v.host.ReadFiles(ctx, patterns...)
	v.evidence = append(v.evidence, Record(Command{Argv: []string{"read", what}}, Output{}, err))
	return files, err
}
