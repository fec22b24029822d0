package journal

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/core"
	"github.com/nodemend/nodemend/internal/step"
)

func TestAWideJobTakesLittleRoomAndComesBackWhole(t *testing.T) {
	nodes, err := cluster.Expand("gpu-[1-2000]")
	if err != nil {
		t.Fatal(err)
	}
	given := core.Answer{ID: "i/1", Result: step.Result{Verdict: step.Fail, Jobs: []cluster.Job{{ID: "7", Nodes: nodes}}}}
	data, err := json.Marshal(answerOf(given))
	if err != nil || len(data) > 200 || len(given.Jobs[0].Nodes) != len(nodes) {
		t.Fatalf("it takes %d bytes (%v), and the core's copy has %d nodes", len(data), err, len(given.Jobs[0].Nodes))
	}
	for written, want := range map[string][]string{
		string(data): nodes,
		`{"id":"i/1","result":{"Jobs":[{"ID":"7","Nodes":["gpu-2","gpu-1"]}]}}`: {"gpu-2", "gpu-1"},
	} {
		var back Answer
		if err := json.Unmarshal([]byte(written), &back); err != nil || !slices.Equal(back.Result.Value.Jobs[0].Nodes, want) {
			t.Errorf("%s came back as %.200v (%v)", written, back, err)
		}
	}
}
