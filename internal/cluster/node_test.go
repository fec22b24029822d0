package cluster

import (
	"reflect"
	"testing"
	"time"
)

func TestEqualSeesEveryField(t *testing.T) {
	samples := map[reflect.Kind]reflect.Value{
		reflect.String: reflect.ValueOf("x"), reflect.Bool: reflect.ValueOf(true),
		reflect.Slice: reflect.ValueOf([]string{"x"}), reflect.Struct: reflect.ValueOf(time.Unix(1, 0)),
	}
	for _, field := range reflect.VisibleFields(reflect.TypeFor[Node]()) {
		var changed Node
		reflect.ValueOf(&changed).Elem().FieldByIndex(field.Index).Set(samples[field.Type.Kind()])
		if same := changed; changed.Equal(Node{}) || !changed.Equal(same) {
			t.Errorf("Equal gets %s wrong", field.Name)
		}
	}
}

// Slurm 24.11 keeps a reason after a resume, and appends to it when it sets the node down for its silence.
func TestAnOldReasonDoesNotMakeADeadNodeSomeones(t *testing.T) {
	const old = "new fan : Not responding"
	for _, c := range []struct {
		node     Node
		someones bool
	}{
		{Node{Down: true, NotResponding: true, Reason: old}, false},
		{Node{Down: true, Reason: old}, false},
		{Node{Down: true, NotResponding: true, Reason: "new fan"}, true},
		{Node{Down: true, NotResponding: true, Drain: true, Reason: old}, true},
		{Node{Down: true, NotResponding: true, Fail: true, Reason: old}, true},
	} {
		if c.node.TakenBySomeone() != c.someones || (c.node.Cause() == ReasonNotResponding) == c.someones {
			t.Errorf("%+v has the cause %q", c.node, c.node.Cause())
		}
	}
}
