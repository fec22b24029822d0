package cli

import (
	"reflect"
	"testing"

	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/config"
)

func TestWithNoServerANodeIsInTheRackOfItsFirstSource(t *testing.T) {
	c := &config.Config{}
	c.RackOf, c.RackSources = map[string]string{"gpu-1": "a"}, []string{cluster.RackFromFile, cluster.RackFromTopology}
	got := racksOf(t.Context(), c, []cluster.Node{{Name: "gpu-1", Rack: "b"}, {Name: "gpu-2", Rack: "b"}}, nil)
	if want := (map[string][]string{"a": {"gpu-1"}, "b": {"gpu-2"}}); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
