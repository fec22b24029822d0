package report_test

import (
	"bytes"
	"encoding/csv"
	"slices"
	"testing"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/controller/report"
	"github.com/nodemend/nodemend/internal/core/campaign"
)

func TestAnAcceptancePassesOnlyWhatItsCampaignHasAndIsSafeInASpreadsheet(t *testing.T) {
	at := func(stage campaign.Stage, nodes string) campaign.Group {
		return campaign.Group{Place: campaign.Place{Stage: stage}, Nodes: nodes}
	}
	k := campaign.View{ID: "campaign-2", Groups: []campaign.Group{at(campaign.Done, "n10"), at(campaign.Failed, "n[1-2]"), at(campaign.Skipped, "n3")}}
	id := bus.Identity{PhysicalHost: "=HYPERLINK(1)", GPUs: []bus.GPU{{UUID: "@a", Serial: "0123456789012345678"}, {UUID: "b", Serial: "7;=1"}}}
	gemm := bus.Finding{Step: "gemm", Verdict: "fail", Summary: "-1\n+2", Rounds: 3, Speeds: []float64{700, 630.04}, Unit: "TFLOPS"}
	a := report.AcceptanceOf(k, []bus.Incident{
		{Node: "n1", Campaign: k.ID, Identity: id, Findings: []bus.Finding{gemm}},
		{Node: "n2", Campaign: k.ID, Findings: []bus.Finding{{Step: "xids", Verdict: "unknown"}}},
		{Node: "n3", Campaign: k.ID, Outcome: "transient", Findings: []bus.Finding{{Step: "xids", Verdict: "pass"}}},
		{Node: "n10", Campaign: k.ID},
		{Node: "n10", Campaign: "campaign-3", Findings: []bus.Finding{gemm}},
	})
	var out bytes.Buffer
	if err := a.WriteCSV(&out); err != nil {
		t.Fatal(err)
	}
	rows, err := csv.NewReader(&out).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	var verdicts []string
	for _, row := range rows[1:] {
		verdicts = append(verdicts, row[0]+" "+row[3]+" "+row[4])
	}
	want := []string{
		"n1 acceptance fail", "n1 gemm fail", "n1 gemm fail", "n2 acceptance unknown", "n2 xids unknown", "n3 acceptance not tested", "n3 xids pass", "n10 acceptance pass",
	}
	if !slices.Equal(verdicts, want) {
		t.Errorf("got %q", verdicts)
	}
	first := []string{"n1", "", "'=HYPERLINK(1)", "gemm", "fail", "3", "0", "SN 0123456789012345678", "'@a", "700.0", "TFLOPS", "0001-01-01T00:00:00Z", "'-1 +2"}
	if !slices.Equal(rows[2], first) || rows[3][7] != "SN 7;'=1" {
		t.Errorf("got %q", rows[2:4])
	}
}
