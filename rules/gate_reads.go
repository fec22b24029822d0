package rules

import (
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"
)

// inputParts lists the fields of the input that some Rego names. It has anyPart if that cannot be told.
type inputParts map[string]bool

const anyPart = ""

func partsNamedIn(modules []*ast.Module) inputParts {
	parts := inputParts{}
	note := func(ref ast.Ref) bool {
		if !ref.HasPrefix(ast.InputRootRef) {
			return false
		}
		name := ast.String(anyPart)
		if len(ref) > 1 {
			name, _ = ref[1].Value.(ast.String)
		}
		parts[string(name)] = true
		return false
	}
	for _, module := range modules {
		ast.WalkRefs(module, note)
		for _, rule := range module.Rules {
			ast.WalkRefs(rule.Head.Ref(), note) // OPA's walk leaves out the keys in a rule's name
		}
	}
	return parts
}

// gateReads reports whether any file of the gate may read that field of the input. The others are left out
// of it, since to build the whole input takes longer than to decide.
func (p *Policy) gateReads(part string) bool {
	return slices.ContainsFunc(p.gate, func(f gateFile) bool { return f.reads[part] || f.reads[anyPart] })
}
