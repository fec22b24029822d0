package azure

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nodemend/nodemend/test/fakeazure"
)

const cliToken = `echo '{"accessToken": "` + fakeazure.Token + `", "expires_on": 4000000000}'`

// fakeCLI leaves nothing on PATH but an az that runs the script.
func fakeCLI(t *testing.T, script string) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "az"), []byte("#!/bin/sh\n"+script+"\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", dir)
}

func TestEachCredentialSignsIn(t *testing.T) {
	for _, credential := range []string{"environment", "workload_identity", "managed_identity", "cli"} {
		t.Run(credential, func(t *testing.T) {
			h := newHarness(t)
			fakeCLI(t, cliToken)
			h.restart(h.settings(credential))
			if requests := h.fake.Requests(); len(requests) > 0 {
				t.Errorf("New made requests: %q", requests)
			}
			h.expect(h.file(), "filed done", "")
		})
	}
}

func TestASignInThatIsWronglySetUpGoesToAPerson(t *testing.T) {
	for _, c := range []struct{ credential, clientID, variable, words string }{
		{credential: "environment", variable: "AZURE_CLIENT_SECRET", words: "(401 invalid_client: The secret is not valid); check AZURE_TENANT_ID"},
		{credential: "workload_identity", variable: "AZURE_FEDERATED_TOKEN_FILE", words: "federated credential"},
		{credential: "managed_identity", clientID: vmID, words: "set azure.client_id"},
		{credential: "cli", words: "run az login"},
	} {
		t.Run(c.credential, func(t *testing.T) {
			h := newHarness(t)
			fakeCLI(t, "echo not signed in >&2; exit 1")
			if c.variable != "" {
				t.Setenv(c.variable, filepath.Join(t.TempDir(), "wrong"))
			}
			s := h.settings(c.credential)
			s.ClientID = c.clientID
			h.restart(s)
			h.expect(h.file(), "person", c.words)
			if h.traffic() != "" {
				t.Errorf("requests: %s", h.traffic())
			}
		})
	}
}

func TestAnOutageOfTheSignInIsWaitedOut(t *testing.T) {
	h := newHarness(t)
	h.fake.Inject(fault{On: fakeazure.SignIn}, fault{On: fakeazure.SignIn, Status: 503, RetryAfter: "7", Message: "echo " + fakeazure.ClientSecret})
	h.expect(h.file(), "away", "signing in")
	if got := h.call(); outcome(got) != "away" || got.After != 7*time.Second {
		t.Errorf("got %+v", got)
	}
	h.expect(h.call(), "filed done", "")
}

func TestWrongSettingsAreFoundAtTheStart(t *testing.T) {
	h := newHarness(t)
	for words, spoil := range map[string]func(*Settings){
		"azure.credential is":      func(s *Settings) { s.Credential = "default" },
		"azure.client_id":          func(s *Settings) { s.ClientID = vmID },
		"azure.endpoint":           func(s *Settings) { s.Endpoint = strings.Replace(s.Endpoint, "https", "http", 1) },
		"azure.authority_host":     func(s *Settings) { s.AuthorityHost += "/tenant?x" },
		"holds no PEM certificate": func(s *Settings) { s.CAFile = os.DevNull },
	} {
		s := h.settings("environment")
		spoil(&s)
		if _, err := New(s); err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("got %v, want %q", err, words)
		}
	}
	t.Setenv("AZURE_TENANT_ID", "")
	if _, err := New(h.settings("environment")); err == nil || !strings.Contains(err.Error(), "AZURE_TENANT_ID") {
		t.Errorf("got %v", err)
	}
}
