package rules

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"sync"
	"testing"

	"github.com/open-policy-agent/opa/v1/ast"
)

// fill sets every field, so that one which is added to Question is tested too.
func fill(v reflect.Value) {
	switch v.Kind() {
	case reflect.Struct:
		for _, field := range v.Fields() {
			if field.CanSet() {
				fill(field)
			}
		}
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem())
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(v.Index(0))
	case reflect.Map:
		element := reflect.New(v.Type().Elem()).Elem()
		fill(element)
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(reflect.ValueOf("key"), element)
	case reflect.String:
		v.SetString("<é>")
	case reflect.Bool:
		v.SetBool(true)
	case reflect.Float64:
		v.SetFloat(1.25)
	default:
		v.SetInt(1767225600123456789)
	}
}

func TestTheGateSeesAQuestionAsItsJSON(t *testing.T) {
	var full Question
	fill(reflect.ValueOf(&full).Elem())
	odd := Question{Action: "\xff", Counts: Counts{Nodes: -1}, Slurm: Slurm{Partitions: map[string]SlurmPartition{}}}
	renamed := full
	renamed.Incident.Labels, renamed.Node.Partitions = map[string]string{"other": "<é>"}, []string{"<é>", "b"}
	questions := []Question{{}, full, odd, renamed}
	for _, first := range questions {
		for _, second := range questions {
			wantTheirJSON(t, first, second)
		}
	}
}

// Few values are drawn, so that many parts of a question equal the last one's, and many nearly do.
func TestAQuestionKeepsNothingElseOfTheOneBefore(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var vary func(v reflect.Value)
	vary = func(v reflect.Value) {
		switch kind := v.Kind(); {
		case kind == reflect.Struct:
			for _, field := range v.Fields() {
				vary(field)
			}
		case random.IntN(3) > 0:
		case random.IntN(2) == 0:
			v.SetZero()
		case kind == reflect.Map:
			v.Set(reflect.MakeMap(v.Type()))
			for range random.IntN(4) {
				element := reflect.New(v.Type().Elem()).Elem()
				vary(element)
				v.SetMapIndex(reflect.ValueOf(fmt.Sprint(random.IntN(4))), element)
			}
		case kind == reflect.Slice:
			length := random.IntN(3)
			v.Set(reflect.MakeSlice(v.Type(), length, length))
			for i := range length {
				vary(v.Index(i))
			}
		default:
			fill(v)
		}
	}
	questions := make([]Question, 500)
	for i := 1; i < len(questions); i++ {
		questions[i] = questions[i-1]
		vary(reflect.ValueOf(&questions[i]).Elem())
	}
	wantTheirJSON(t, questions...)
}

func wantTheirJSON(t *testing.T, inTurn ...Question) {
	t.Helper()
	var last *regoPart
	for i, q := range inTurn {
		got, err := toRego(reflect.ValueOf(q), last)
		if err != nil {
			t.Fatal(err)
		}
		if want := ast.MustInterfaceToValue(q); got.term.String() != want.String() {
			t.Fatalf("question %d\ngot %v\nwant %v", i, &got.term, want)
		}
		last = got
	}
}

// Questions share the parts that are equal, so a gate must not be able to change one.
func TestAGateThatSwapsItsInputLeavesOtherQuestionsAlone(t *testing.T) {
	policy := mustLoad(t, map[string]string{"gate/limits.rego": `package nodemend.gate
nodes := input.counts.nodes
decision := {"verdict": "allow", "reason": sprintf("%d %d", [nodes, swapped])} if {
	swapped := nodes with input.counts.nodes as 0
}`})
	var asking sync.WaitGroup
	for nodes := range 4 {
		asking.Go(func() {
			for range 50 {
				if got, err := policy.Decide(Question{Counts: Counts{Nodes: nodes}}); err != nil || got.Reason != fmt.Sprint(nodes, 0) {
					t.Errorf("with %d nodes: %+v, %v", nodes, got, err)
				}
			}
		})
	}
	asking.Wait()
}

func TestASharedFileSeesTheCountsAndLimitsOfTheShippedGate(t *testing.T) {
	mustLoad(t, map[string]string{"gate/size.rego": `package nodemend.gate
large if counts.nodes > limits.drain.max`})
}

func TestASharedFileCanCallTheShippedGatesTakingFrom(t *testing.T) {
	mustLoad(t, map[string]string{"gate/size.rego": `package nodemend.gate
takes_gpus if taking_from("gpu") > 0`})
}
