//go:build samples

package fakeazure

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// sample reads a published example, moved into the fake's subscription.
func sample(t *testing.T, name string) string {
	t.Helper()
	dir := os.Getenv("NODEMEND_SAMPLES")
	if dir == "" {
		t.Fatal("set NODEMEND_SAMPLES to the folder of captures")
	}
	data, err := os.ReadFile(filepath.Join(dir, "azure", name))
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(data), "00000000-0000-0000-0000-000000000000", Subscription)
}

func TestThePublishedRequestIsAcceptedAndAnsweredAsPublished(t *testing.T) {
	s := Start(t)
	s.AddResource("/subscriptions/" + Subscription + "/resourceGroups/myRG/providers/Microsoft.Compute/virtualMachines/ccw-gpu-5")
	for _, c := range []struct{ method, body, published string }{
		{http.MethodPut, sample(t, "ghr-put-request-ibportdown.json"), "impact-put-response.json"},
		{http.MethodGet, "", "impact-get-response.json"},
	} {
		status, reply := call(t, s, c.method, impactsPath+"/impact-001"+version, Token, c.body)
		var got, want resource
		if status != http.StatusOK || json.Unmarshal([]byte(reply), &got) != nil || json.Unmarshal([]byte(sample(t, c.published)), &want) != nil {
			t.Fatalf("%s: got %d %s", c.method, status, reply)
		}
		if got.ID != want.ID || got.Name != want.Name || got.Type != want.Type || want.Properties.UniqueID == "" || got.Properties.UniqueID == "" {
			t.Errorf("%s: got %+v, published %+v", c.method, got, want)
		}
	}
}
