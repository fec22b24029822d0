package rules

import (
	"testing"

	"github.com/open-policy-agent/opa/v1/rego"
)

func TestAWaitIsOverTimeOnlyIfTheGateSaysSoAndNamesTheTime(t *testing.T) {
	type answer struct {
		Verdict    Verdict `json:"verdict"`
		Limit      string  `json:"limit"`
		RetryAfter int     `json:"retry_after"`
		OverTime   bool    `json:"over_time"`
	}
	for given, want := range map[answer]bool{
		{Wait, "mine", 60, true}:   true,
		{Wait, "drain", 60, false}: false,
		{Wait, "drain", 0, true}:   false,
		{Wait, "", 60, true}:       false,
	} {
		if d, err := readDecision(&rego.ExpressionValue{Value: given}); err != nil || d.OverTime != want {
			t.Errorf("%+v: got %+v, %v", given, d, err)
		}
	}
}
