package check

import (
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"
)

// gateData finds a part of data that the module reads, and that none of those compiled with it defines.
// The gate has no other data, so whatever rests on that part is undefined for good.
func (c *checker) gateData(module *ast.Module, together []*ast.Module) {
	var defined []ast.Ref
	for _, other := range together {
		for _, rule := range other.Rules {
			defined = append(defined, other.Package.Path.Extend(rule.Head.Ref().StringPrefix()))
		}
	}
	check := func(ref ast.Ref, at *ast.Location) (isDefined bool) {
		read := ref.StringPrefix()
		isDefined = slices.ContainsFunc(defined, func(rule ast.Ref) bool { return read.HasPrefix(rule) || rule.HasPrefix(read) })
		if !isDefined {
			c.addAt(at, "%s is never defined: the gate's only data are the rules of this file, and of those in gate/ with no decision", read)
		}
		return isDefined
	}
	roots := map[ast.Var]ast.Ref{"data": ast.DefaultRootRef}
	for _, imported := range module.Imports {
		if path, ok := imported.Path.Value.(ast.Ref); ok && path.HasPrefix(ast.DefaultRootRef) && check(path, imported.Location) {
			roots[imported.Name()] = path
		}
	}
	for _, rule := range module.Rules {
		ast.WalkTerms(rule, func(term *ast.Term) bool {
			if ref, ok := term.Value.(ast.Ref); ok {
				if head, ok := ref[0].Value.(ast.Var); ok && roots[head] != nil {
					check(roots[head].Concat(ref[1:]), term.Location)
				}
			}
			return false
		})
	}
}
