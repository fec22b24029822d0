package render

import (
	"testing"

	"github.com/nodemend/nodemend/bus"
)

func TestATestOutsideTheLoopHasRunOnce(t *testing.T) {
	if got := testCell([]bus.Finding{{Step: "gemm", Verdict: "pass"}}, "gemm"); got != "pass x1" {
		t.Errorf("the cell is %q", got)
	}
}
