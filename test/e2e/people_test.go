//go:build e2e

package e2e

import (
	"slices"
	"strings"
	"testing"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/test/site"
)

// as runs a command with a person's own token, while claiming to be somebody else.
func as(n *site.Nodemend, name string, args ...string) string {
	cmd := n.Command(append(args, "--config", n.Path("nodemend.yaml"))...)
	cmd.Env = append(slices.Clip(cmd.Env), "NODEMEND_TOKEN_FILE="+n.Path(name+".token"), "NODEMEND_USER=mallory")
	out, _ := cmd.CombinedOutput() // the output tells
	return string(out)
}

func TestPeoplesTokensAndTheAuditOutlastACrashAndABackup(t *testing.T) {
	t.Parallel()
	s := site.Start(t, site.Options{Transport: site.FakeSSH})
	for name, role := range map[string]string{"ada": "operator", "bo": "reader", "cy": "operator"} {
		s.WriteFile(name+".token", s.Run("token", "add", name, "--role", role))
	}
	wantText(t, as(s.Nodemend, "ada", "drain", node, "--reason", "cable swap"), "asked for drain")
	s.Await(node, bus.Waiting)
	wantText(t, as(s.Nodemend, "bo", "explain", node), "ada: asked for drain")
	wantText(t, as(s.Nodemend, "bo", "undrain", node), "bo is a reader")
	wantText(t, as(s.Nodemend, "ada", "token", "add", "twin", "--role", "operator"), "only the shared token")
	s.Run("token", "revoke", "cy")
	s.Restart()
	wantText(t, as(s.Nodemend, "cy", "undrain", node), "the token of cy was revoked")

	s.Run("backup", s.Path("all.backup"))
	s.Run("token", "revoke", "ada")
	s.Stop()
	s.Configure("data_dir: restored")
	restored := strings.Join(strings.Fields(s.Run("restore", s.Path("all.backup"))), " ")
	wantText(t, restored, " ada ", " bo ", "nodemend token resume")
	want(t, "a revoked token among those that came back", strings.Contains(restored, " cy "), false)
	s.Serve()
	wantText(t, as(s.Nodemend, "bo", "status"), "the token of bo is suspended")
	s.Run("token", "resume", "bo")
	s.Restart()
	wantText(t, as(s.Nodemend, "ada", "status"), "the token of ada is suspended")
	wantText(t, as(s.Nodemend, "cy", "status"), "the token of cy was revoked")
	wantText(t, as(s.Nodemend, "bo", "token", "resume", "ada"), "only the shared token")
	audit := strings.Join(strings.Fields(as(s.Nodemend, "bo", "audit")), " ")
	wantText(t, audit, "(shared token) token-add ada --role operator", "ada drain "+node+" cable swap accepted", "bo undrain "+node+" - refused", "cy undrain "+node+" - refused", "token-resume bo")
	want(t, "orders in a claimed name", strings.Contains(audit, "mallory"), false)
	want(t, "lines of ada's", strings.Count(s.Run("audit", "--by", "ADA"), "\n"), 4)
}

func TestARestoreKeepsAnAgentsRevocationAndSaysWhenTheirFileIsMissing(t *testing.T) {
	t.Parallel()
	s := site.Start(t, site.Options{Transport: site.FakeSSH})
	s.Run("backup", s.Path("all.backup"))
	s.Stop()
	s.WriteFile("agent.secret", "a secret that is long enough for agents\n")
	s.Configure(`{data_dir: first, nats: {listen: "127.0.0.1:0", agent_secret_file: agent.secret}}`)
	wantText(t, s.Run("restore", s.Path("all.backup")), "put back "+s.Path("agent.secret.revoked"))

	renewed := s.Run("agent-credential", node, "--revoke")
	s.Configure("data_dir: second")
	want(t, "the file is missed", strings.Contains(s.Run("restore", s.Path("all.backup")), "put back"), false)
	want(t, "the agent's credential", s.Run("agent-credential", node), renewed)
}
