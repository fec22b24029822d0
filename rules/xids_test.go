package rules

import (
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/nodemend/nodemend/bus"
)

func TestOneTableOfXidsServesTheRulesAndTheCheck(t *testing.T) {
	for checks, want := range map[string]map[int]string{
		"":                          {68: "", 137: "", 48: "gpu-reset", 151: "gpu-reset", 175: "gpu-reset", 64: "replace", 999: "general"},
		"xids: {harmless: [119]}":   {119: "", 13: "general", 48: "gpu-reset"},
		"xids: {replace: [94, 48]}": {94: "replace", 48: "replace", 79: "general", 13: ""},
		"harmless_xids: [13, 119]":  {119: "", 31: "general", 79: "replace"},
		"harmless_xids: []":         {13: "general"},
		"{harmless_xids: [1], xids: {reset: [1]}}": {1: ""},
	} {
		files := map[string]string{"checks.yaml": checks}
		if checks == "" {
			files = nil
		}
		policy := mustLoad(t, files)
		for xid, playbook := range want {
			event := bus.Event{Name: "GPUXidError", Labels: map[string]string{"xid": strconv.Itoa(xid)}}
			match, ignored, err := policy.Classify(Subject{Event: event})
			passes := slices.Contains(policy.Checks().HarmlessXids, xid)
			if err != nil || ignored != (playbook == "") || passes != ignored || (!ignored && match.Playbook.Name != playbook) {
				t.Errorf("with %q, Xid %d gives %+v, %v, and passes the check: %t", checks, xid, match, err, passes)
			}
		}
	}
}

func TestAnXidInTwoListsIsAMistake(t *testing.T) {
	_, err := Load(fstest.MapFS{"checks.yaml": {Data: []byte("xids:\n  reset: [48]\n  replace: [48]\n")}}, Options{})
	if err == nil || !strings.Contains(err.Error(), "checks.yaml:3: xids: 48 is under both reset and replace") {
		t.Errorf("got %v", err)
	}
}
