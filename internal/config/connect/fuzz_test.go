package connect

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func FuzzAnEditedFileIsConnected(f *testing.F) {
	f.Add("route: {receiver: ops}\nreceivers: [{name: ops}]\n")
	f.Add("# ours\nroute:\n  receiver: &r ops # the pager\n  routes:\n    - {receiver: *r, matchers: ['a=\"b\"']}\nreceivers:\n  - name: *r\ninhibit_rules: []\n")
	f.Add("base: &b {receiver: ops}\nroute: {<<: *b, routes: }\nreceivers: [{name: nodemend}]\n")
	f.Add("global: {scrape_interval: 1m}\nrule_files: # none yet\nscrape_configs:\n  - job_name: |\n      node\n")
	f.Add("rule_files: [] # none\nscrape_configs: &jobs ~\nalerting: *jobs\n")
	site := Site{URL: "https://127.0.0.1:9780", CAFile: "ca.pem", Aliases: []string{"GPU: \"lost\""}}
	file := filepath.Join(f.TempDir(), "config.yml")
	f.Fuzz(func(t *testing.T, written string) {
		if strings.ContainsAny(written, `/\`) {
			return // rule_files would name files of the fuzzer's choice
		}
		for _, plan := range []func(string, Site) (*Edit, error){Alertmanager, Prometheus} {
			edit := func(content []byte) (*Edit, error) {
				if err := os.WriteFile(file, content, 0o600); err != nil {
					t.Fatal(err)
				}
				return plan(file, site)
			}
			first, err := edit([]byte(written))
			if err != nil {
				continue
			}
			edited, err := first.encode()
			if err != nil {
				continue
			}
			second, err := edit(edited)
			if err != nil {
				t.Fatalf("the result cannot be read: %v\n%s", err, edited)
			}
			if again, err := second.encode(); err != nil || strings.Count(string(again), ownReceiver) != strings.Count(string(edited), ownReceiver) {
				t.Fatalf("a second edit gives %v, or adds %q to:\n%s", err, second.Adds, edited)
			}
		}
	})
}
