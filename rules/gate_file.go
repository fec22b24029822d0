package rules

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/rego"

	"github.com/nodemend/nodemend/internal/lib/yamlfile"
)

const gatePackage = "data.nodemend.gate"

// gateFile is one file that defines a decision. Each is compiled apart from the others, together
// with the files that define none, so that a site adds a file and edits none.
type gateFile struct {
	name  string
	query rego.PreparedEvalQuery
}

func (l *loader) gate() []gateFile {
	before := len(l.findings)
	var deciding, shared []*ast.Module
	for _, f := range l.byName("gate", IsRego) {
		if strings.HasSuffix(f.stem, "_test") {
			continue
		}
		module, err := ast.ParseModule(f.name, strings.Join(yamlfile.Lines(f.data), "\n"))
		switch {
		case err != nil:
			l.regoFindings(f.name, err)
		case !slices.ContainsFunc(module.Rules, isDecision):
			shared = append(shared, module)
		case module.Package.Path.String() != gatePackage:
			l.findings.Add(f.name, module.Package.Location.Row, "a decision counts only in package nodemend.gate")
		default:
			deciding = append(deciding, module)
		}
	}
	if len(deciding) == 0 && len(l.findings) == before {
		l.findings.Add(l.shown("gate"), 0, "no *.rego file here defines %s.decision, so every action would be denied", gatePackage)
	}
	l.outline.Shared = shared
	var gate []gateFile
	for _, module := range deciding {
		name := module.Package.Location.File
		options := []func(*rego.Rego){
			rego.Query(gatePackage + ".decision"), rego.Capabilities(pureCapabilities()),
			rego.StrictBuiltinErrors(true), rego.ParsedModule(module),
		}
		for _, helper := range shared {
			options = append(options, rego.ParsedModule(helper))
		}
		query, err := rego.New(options...).PrepareForEval(context.Background())
		if err != nil {
			l.regoFindings(name, err)
		} else {
			l.outline.Deciding = append(l.outline.Deciding, module)
		}
		gate = append(gate, gateFile{name, query})
	}
	return gate
}

func isDecision(r *ast.Rule) bool { return r.Head.Ref()[0].String() == "decision" }

// pureCapabilities leaves out the network and whatever else would make a decision unrepeatable.
// time.now_ns stays, since it is pinned to input.now.
func pureCapabilities() *ast.Capabilities {
	capabilities := ast.CapabilitiesForThisVersion()
	capabilities.AllowNet = []string{}
	capabilities.Builtins = slices.DeleteFunc(slices.Clone(capabilities.Builtins), func(b *ast.Builtin) bool {
		return b.Nondeterministic && b.Name != ast.NowNanos.Name
	})
	return capabilities
}

func (l *loader) regoFindings(file string, err error) {
	located, ok := errors.AsType[ast.Errors](err)
	if !ok {
		l.findings.Add(file, 1, "%v", err)
	}
	for _, e := range located {
		if e.Location == nil || e.Location.File == "" {
			l.findings.Add(file, 1, "%s", e.Message)
		} else {
			l.findings = append(l.findings, yamlfile.Finding{File: e.Location.File, Line: e.Location.Row, Column: e.Location.Col, Message: e.Message})
		}
	}
}
