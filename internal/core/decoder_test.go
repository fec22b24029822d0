package core

import "testing"

func TestRestoredFaultsShareEqualPlaybooksAndNoOthers(t *testing.T) {
	const private = `{"faults": [{"plan": {"name": "gpu", "retries": 3}}, {"plan": {"name": "gpu", "retries": 4}}]}`
	decoder := NewDecoder()
	var records [2]*Record
	for i := range records {
		var err error
		if records[i], err = decoder.Decode([]byte(`{"version": 1}`), []byte(private)); err != nil {
			t.Fatal(err)
		}
	}
	first, second := records[0].Private.Faults, records[1].Private.Faults
	if first[0].Plan != second[0].Plan || first[1].Plan != second[1].Plan {
		t.Error("equal playbooks are not shared")
	}
	if second[0].Plan.Retries != 3 || second[1].Plan.Retries != 4 {
		t.Errorf("two versions of one playbook came back as %+v and %+v", second[0].Plan, second[1].Plan)
	}
}
