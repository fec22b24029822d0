package check

import (
	"reflect"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/types"

	"github.com/nodemend/nodemend/internal/lib/yamlfile"
	"github.com/nodemend/nodemend/rules"
)

// OPA forgets what a map holds when it reads a JSON Schema for input. So the modules are checked with
// input replaced by a rule, whose value is a call of a function that is declared to return a Question.
const (
	typedInput  = "data.nodemend_typed.question"
	typedModule = "package nodemend_typed\nquestion := nodemend_question()"
)

var questionFunction = &ast.Builtin{Name: "nodemend_question", Decl: types.NewFunction(nil, regoType(reflect.TypeFor[rules.Question]()))}

// regoType is the type that a Go value has in Rego, after encoding/json.
func regoType(t reflect.Type) types.Type {
	switch zero := reflect.Zero(t); {
	case t.Kind() == reflect.Pointer:
		return regoType(t.Elem())
	case t.Kind() == reflect.Struct:
		var fields []*types.StaticProperty
		for _, field := range reflect.VisibleFields(t) {
			if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && name != "-" {
				fields = append(fields, types.NewStaticProperty(name, regoType(field.Type)))
			}
		}
		return types.NewObject(fields, nil)
	case t.Kind() == reflect.Map:
		return types.NewObject(nil, types.NewDynamicProperty(types.S, regoType(t.Elem())))
	case t.Kind() == reflect.Slice:
		return types.NewArray(nil, regoType(t.Elem()))
	case t.Kind() == reflect.String:
		return types.S
	case t.Kind() == reflect.Bool:
		return types.B
	case zero.CanInt() || zero.CanUint() || zero.CanFloat():
		return types.N
	}
	return types.A
}

// gateTypes checks one deciding file, together with the shared ones, as the loader compiles it.
func (c *checker) gateTypes(deciding *ast.Module) {
	modules := map[string]*ast.Module{typedInput: ast.MustParseModule(typedModule)}
	for _, module := range append([]*ast.Module{deciding}, c.Shared...) {
		modules[module.Package.Location.File] = withTypedInput(module)
	}
	capabilities := ast.CapabilitiesForThisVersion()
	capabilities.Builtins = append(slices.Clone(capabilities.Builtins), questionFunction)
	compiler := ast.NewCompiler().SetErrorLimit(0).WithCapabilities(capabilities)
	compiler.Compile(modules)
	for _, e := range compiler.Errors {
		if e.Code == ast.TypeErr && e.Location != nil {
			c.typeError(e)
		}
	}
	for _, module := range modules { // the compiler has rewritten only its own copies
		ast.WalkExprs(module, func(e *ast.Expr) bool {
			c.ordering(e, compiler.TypeEnv)
			return false
		})
	}
}

// ordering finds text that is ordered against a number. Rego allows it, and holds any text to be the greater.
func (c *checker) ordering(e *ast.Expr, env *ast.TypeEnv) {
	orderings := []string{ast.LessThan.Name, ast.LessThanEq.Name, ast.GreaterThan.Name, ast.GreaterThanEq.Name}
	if env == nil || !e.IsCall() || len(e.Operands()) != 2 || !slices.Contains(orderings, e.Operator().String()) {
		return
	}
	left := types.Sprint(env.GetByValue(e.Operand(0).Value))
	right := types.Sprint(env.GetByValue(e.Operand(1).Value))
	if (left == "string" && right == "number") || (left == "number" && right == "string") {
		c.addAt(e.Location, "this orders a %s against a %s, which comes out the same whatever their values; use to_number", left, right)
	}
}

func withTypedInput(original *ast.Module) *ast.Module {
	module := original.Copy()
	// A part of a rule cannot be replaced, as a part of input can.
	ast.WalkExprs(module, func(e *ast.Expr) bool {
		e.With = slices.DeleteFunc(e.With, func(w *ast.With) bool { return strings.HasPrefix(w.Target.String(), "input") })
		return false
	})
	ast.WalkTerms(module, func(term *ast.Term) bool {
		if ref, ok := term.Value.(ast.Ref); ok && ref.HasPrefix(ast.InputRootRef) {
			typed := ast.MustParseRef(typedInput)
			for _, part := range typed {
				part.Location = term.Location
			}
			term.Value = typed.Concat(ref[1:])
		}
		return false
	})
	return module
}

var asWritten = strings.NewReplacer(typedInput, "input", "data.nodemend.gate.", "", "\t", " ")

func (c *checker) typeError(e *ast.Error) {
	file := e.Location.File
	at := yamlfile.Place{Line: e.Location.Row, Column: e.Location.Col}
	if detail, ok := e.Details.(*ast.RefErrInvalidDetail); ok && len(detail.OneOf) > 0 {
		if field, ok := detail.Ref[detail.Pos].Value.(ast.String); ok {
			var known []string
			for _, key := range detail.OneOf {
				known = append(known, strings.Trim(key.String(), `"`))
			}
			owner := asWritten.Replace(detail.Ref[:detail.Pos].String())
			if strings.Contains(owner, "__local") { // the compiler's name for a variable
				owner = "this"
			}
			c.add(file, c.wordAfter(file, at, string(field)), "%s has no field %q%s", owner, string(field), yamlfile.Suggest(string(field), known))
			return
		}
	}
	message := e.Message
	switch detail := e.Details.(type) {
	case *ast.UnificationErrDetail:
		message = "this compares " + typeName(detail.Left) + " with " + typeName(detail.Right) + ", which are never equal"
	case *ast.ArgErrDetail:
		message += ": " + strings.Join(detail.Lines(), "; ")
	case *ast.RefErrUnsupportedDetail:
		message += ": it goes into " + typeName(detail.Have)
	}
	c.add(file, at, "%.300s", asWritten.Replace(message))
}

func typeName(t types.Type) string {
	switch t.(type) {
	case *types.Object:
		return "an object"
	case *types.Array:
		return "an array"
	case *types.Set:
		return "a set"
	case types.Null:
		return "null"
	}
	return "a " + types.Sprint(t)
}

// wordAfter moves a place on to a word, if the rest of its line has it.
func (c *checker) wordAfter(file string, at yamlfile.Place, word string) yamlfile.Place {
	if lines := yamlfile.Lines(c.Files[file]); at.Line >= 1 && at.Line <= len(lines) {
		line := []rune(lines[at.Line-1])
		rest := string(line[min(max(at.Column-1, 0), len(line)):])
		if i := wordIndex(rest, word); i >= 0 {
			at.Column += len([]rune(rest[:i]))
		}
	}
	return at
}
