package rules_test

import (
	"testing"

	"github.com/nodemend/nodemend/policies"
	"github.com/nodemend/nodemend/rules"
)

func TestAzuresSizesNeedIPoIB(t *testing.T) {
	policy, err := rules.Load(policies.FS, rules.Options{})
	if err != nil {
		t.Fatal(err)
	}
	for _, size := range []string{"Standard_ND96isr_H100_v5", "Standard_ND128isr_GB300_v6"} {
		if !policy.Checks().SKUOf("gpu-1", size).NeedsIPoIB("mlx5_ib0") {
			t.Errorf("%s passes with IPoIB down", size)
		}
	}
}
