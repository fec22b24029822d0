package rules

import (
	"math"
	"math/rand"
	"reflect"
	"testing"
	"testing/quick"

	"github.com/open-policy-agent/opa/v1/ast"
)

// The random questions fill every field, so one of a type that regoTerm gets wrong fails here.
func TestTheGatesInputIsTheQuestionsJSON(t *testing.T) {
	questions := []Question{{}, {
		Incident: GateIncident{Labels: map[string]string{"a\xff": "\xff\xfe<é>"}},
		Node:     GateNode{Partitions: []string{}},
		History:  History{Host: []PastFault{{Days: 1e-7}, {Days: 2}, {Days: 1234567.25}}},
		Slurm:    Slurm{SlurmFigures: SlurmFigures{HeldJobs: new(0.0)}, Partitions: map[string]SlurmPartition{}},
	}}
	random := rand.New(rand.NewSource(1))
	for range 20 {
		q, _ := quick.Value(reflect.TypeFor[Question](), random)
		questions = append(questions, q.Interface().(Question))
	}
	for i, q := range questions {
		want := ast.MustInterfaceToValue(q).String()
		if got, err := regoTerm(reflect.ValueOf(q)); err != nil || got.String() != want {
			t.Fatalf("question %d: got %v, %v; want %s", i, got, err, want)
		}
	}
}

func TestAFigureThatIsNoNumberFailsTheGate(t *testing.T) {
	got, err := mustLoad(t, nil).Decide(Question{Slurm: Slurm{SlurmFigures: SlurmFigures{Nodes: new(math.NaN())}}})
	if err == nil || got.Verdict != Deny {
		t.Errorf("got %+v, %v; want a denial and an error", got, err)
	}
}
