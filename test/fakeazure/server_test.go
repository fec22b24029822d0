package fakeazure

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"
)

const (
	impactsPath = "/subscriptions/" + Subscription + "/providers/Microsoft.Impact/workloadImpacts"
	version     = "?api-version=2025-01-01-preview"
)

func validBody(resourceID string) string {
	return `{"properties": {"startDateTime": "2026-01-02T03:04:05Z", "impactCategory": "Resource.Hpc.Unhealthy.NvLink",
		"impactDescription": "link 3 is down", "impactedResourceId": "` + resourceID + `",
		"additionalProperties": {"PhysicalHostName": "HOST42"}}}`
}

func call(t *testing.T, s *Server, method, path, token, body string) (int, string) {
	t.Helper()
	roots := x509.NewCertPool()
	ca, _ := os.ReadFile(s.CAFile)
	roots.AppendCertsFromPEM(ca)
	client := http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, DisableKeepAlives: true}}
	req, err := http.NewRequestWithContext(t.Context(), method, s.URL+path, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	req.Header.Set("Authorization", "Bearer "+token)
	req.Header.Set("Content-Type", "application/json")
	resp, err := client.Do(req)
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	reply, _ := io.ReadAll(resp.Body)
	return resp.StatusCode, string(reply)
}

func TestItRejectsWhatTheContractRejects(t *testing.T) {
	s := Start(t)
	body := validBody(s.AddVM("a1"))
	if status, reply := call(t, s, http.MethodPut, impactsPath+"/first"+version, Token, body); status != http.StatusOK {
		t.Fatalf("a valid report got %d %s", status, reply)
	}
	for name, c := range map[string]struct {
		path, token, from, to string
		status                int
	}{
		"token":                    {token: "other", status: 401},
		"no version":               {path: impactsPath + "/second", status: 400},
		"version":                  {path: impactsPath + "/second?api-version=2024-07-01", status: 400},
		"name's end":               {path: impactsPath + "/ccw-gpu-5" + version, status: 400},
		"name's underscore":        {path: impactsPath + "/a_report" + version, status: 400},
		"reused name":              {path: impactsPath + "/first" + version, status: 409},
		"unknown subscription":     {path: strings.Replace(impactsPath, "5ab5", "ffff", 1) + "/second" + version, status: 404},
		"subscription mismatch":    {from: "5ab5", to: "ffff", status: 400},
		"unknown resource":         {from: "/a1", to: "/a2", status: 404},
		"category":                 {from: "NvLink", to: "nvlink_down", status: 400},
		"case of properties":       {from: `"properties"`, to: `"Properties"`, status: 400},
		"case of a key":            {from: "impactCategory", to: "ImpactCategory", status: 400},
		"case of the host's key":   {from: "PhysicalHostName", to: "physicalHostName", status: 400},
		"no description":           {from: "link 3 is down", status: 400},
		"no host":                  {from: `"PhysicalHostName": "HOST42"`, status: 400},
		"host with a dash":         {from: "HOST42", to: "HOST-42", status: 400},
		"property that is no text": {from: `"HOST42"`, to: "42", status: 400},
		"local time":               {from: "05Z", to: "05+02:00", status: 400},
		"no JSON":                  {from: "}}}", status: 400},
	} {
		path := cmp.Or(c.path, impactsPath+"/second"+version)
		if status, reply := call(t, s, http.MethodPut, path, cmp.Or(c.token, Token), strings.Replace(body, c.from, c.to, 1)); status != c.status {
			t.Errorf("%s: got %d %s, want %d", name, status, reply, c.status)
		}
	}
	if reports := s.Reports(); len(reports) != 1 {
		t.Errorf("accepted %+v", reports)
	}
}

func TestTheListIsPaged(t *testing.T) {
	s := Start(t)
	for _, name := range []string{"one", "two", "three"} {
		call(t, s, http.MethodPut, impactsPath+"/r-"+name+version, Token, validBody(s.AddVM(name)))
	}
	var names []string
	for path := impactsPath + version; path != ""; {
		var page struct {
			Value    []resource
			NextLink string
		}
		_, reply := call(t, s, http.MethodGet, path, Token, "")
		if err := json.Unmarshal([]byte(reply), &page); err != nil {
			t.Fatal(err)
		}
		for _, r := range page.Value {
			names = append(names, r.Name)
		}
		names, path = append(names, "|"), strings.TrimPrefix(page.NextLink, s.URL)
	}
	if got, want := strings.Join(names, " "), "r-one r-two | r-three |"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
