//go:build bench

package bench

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/nodemend/nodemend/test/lab"
	"github.com/nodemend/nodemend/test/site"
)

// Alertmanager keeps its connections too.
var client = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: senders}, Timeout: site.Patience}

// receiver takes Alertmanager's webhook.
type receiver struct{ url, token string }

// Debian's webhook cannot join strings, so the annotation spares it a shell.
const payloadFormat = `{"version": "4", "status": "firing", "receiver": "nodemend", "alerts": [{
	"status": "firing", "startsAt": %q, "labels": {"alertname": "GPUXidError", "xid": "79", "node": %q},
	"annotations": {"argument": "NodeName=%[2]s"}}]}`

func payload(node string) []byte {
	return fmt.Appendf(nil, payloadFormat, time.Now().Format(time.RFC3339Nano), node)
}

func (r receiver) post(body []byte) error {
	req, err := http.NewRequest(http.MethodPost, r.url, bytes.NewReader(body))
	if err != nil {
		return err
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Authorization", "Bearer "+r.token)
	resp, err := client.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	answer, err := io.ReadAll(resp.Body)
	if resp.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answered %s: %s", r.url, resp.Status, answer)
	}
	return err
}

type unlimitedNodemend struct {
	*site.Nodemend
	receiver
}

// startNodemend enforces with the limits lifted. With no transport, an incident stops after its drain.
func startNodemend(t *testing.T, slurm *lab.Lab) unlimitedNodemend {
	n := site.Init(t, slurm)
	n.Configure("mode: enforce")
	n.EditPolicy("limits.yaml", "{out_of_service: {max: 100%}, min_available: 0, drain: {max: 100%}}")
	n.Serve()
	return unlimitedNodemend{n, receiver{n.URL + "/webhooks/alertmanager", n.Token("webhook")}}
}

const hook = `
- id: %s
  execute-command: scontrol
  include-command-output-in-response: %t
  pass-arguments-to-command:
  - {source: string, name: update}
  - {source: payload, name: alerts.0.annotations.argument}
  - {source: string, name: State=DRAIN}
  - {source: string, name: Reason=XID79}
`

// webhooks are the two ways in which Debian's webhook can run a command: 8 at a time, or all at once.
type webhooks struct{ waiting, detached receiver }

func startWebhook(t *testing.T, slurm *lab.Lab) webhooks {
	file := filepath.Join(t.TempDir(), "hooks.yaml")
	if err := os.WriteFile(file, fmt.Appendf(nil, hook+hook, "waiting", true, "detached", false), 0o600); err != nil {
		t.Fatal(err)
	}
	address := site.FreeAddress(t)
	host, port, _ := net.SplitHostPort(address)
	url := "http://" + address
	site.StartProcess(t, slurm.Command("webhook", "-hooks", file, "-ip", host, "-port", port), url)
	return webhooks{receiver{url: url + "/hooks/waiting"}, receiver{url: url + "/hooks/detached"}}
}
