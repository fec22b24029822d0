//go:build e2e

package e2e

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/test/site"
)

// chat stands in for Slack's incoming webhook.
type chat struct {
	mu       sync.Mutex
	down     bool
	messages []string
}

func (c *chat) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	c.mu.Lock()
	defer c.mu.Unlock()
	var message struct{ Text string }
	if err := json.NewDecoder(r.Body).Decode(&message); err != nil || c.down {
		http.Error(w, "cannot POST "+r.URL.Path, http.StatusServiceUnavailable)
		return
	}
	c.messages = append(c.messages, message.Text)
}

func (c *chat) setDown(down bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.down = down
}

// await returns the first message with the phrase.
func (c *chat) await(t *testing.T, phrase string) (message string) {
	t.Helper()
	site.Eventually(t, "the feed says "+phrase, func() bool {
		c.mu.Lock()
		defer c.mu.Unlock()
		i := slices.IndexFunc(c.messages, func(m string) bool { return strings.Contains(m, phrase) })
		if i >= 0 {
			message = c.messages[i]
		}
		return i >= 0
	})
	t.Log(message)
	return message
}

func TestTheFeedTellsWhatWasDoneAndItsOutageDelaysNothing(t *testing.T) {
	t.Parallel()
	const secret = "s3cretT0ken"
	slack := &chat{}
	server := httptest.NewServer(slack)
	defer server.Close()
	s := site.New(t, site.Options{Transport: site.FakeSSH, NoCloud: true})
	s.WriteFile("slack.url", server.URL+"/"+secret+"\n")
	s.Configure("{mode: observe, feed: {url_file: slack.url, quiet: 200ms, templates: feed.tmpl}}")

	s.WriteFile("feed.tmpl", "\n"+`{{ define "nodemend.text" }}{{ shout . }}{{ end }}`)
	refusal, _ := s.Try("serve")
	wantText(t, refusal, `feed.tmpl:2: function "shout" not defined`)

	s.WriteFile("feed.tmpl", `{{ define "nodemend.text" }}{{ toUpper "east" }} {{ template "nodemend.default.text" . }}{{ end }}`)
	s.Serve()
	logXid79(s)
	s.Alertmanager.Fire(site.NewAlert("GPUXidError", node, "xid", "79"))
	slack.await(t, "EAST [observed only] Would run drain: "+node+", XID79")

	s.Stop()
	slack.setDown(true)
	s.Configure("mode: enforce")
	s.Serve()
	wantDrained(t, s, "XID79", s.Await(node, bus.Attention, "no cloud"))
	site.Eventually(t, "the feed is seen to fail", func() bool { return s.Metric(`nodemend_link_up{link="feed"}`) == 0 })
	status := s.Run("status")
	wantText(t, status, "feed is away", "answered 503")
	want(t, "the URL is shown", strings.Contains(status+s.Log(), secret), false)

	slack.setDown(false)
	wantText(t, slack.await(t, "Drained: "+node+", XID79"), "Needs a person: "+node)
	s.Run("undrain", node, "--force", "--reason", "<!channel> look")
	slack.await(t, "&lt;!channel&gt; look")
	slack.await(t, "Closed, returned: "+node)
}

func TestTheFeedTellsAfterACrashWhatItHadNotDeliveredAndNothingTwice(t *testing.T) {
	t.Parallel()
	slack := &chat{}
	server := httptest.NewServer(slack)
	defer server.Close()
	s := site.New(t, site.Options{Transport: site.FakeSSH, NoCloud: true})
	s.Configure("feed: {url: " + server.URL + ", quiet: 200ms}")
	s.Serve()
	s.Run("drain", node, "--reason", "first")
	slack.await(t, "Drained: "+node)
	s.Restart()

	slack.setDown(true)
	s.Run("undrain", node, "--force")
	s.Await(node, bus.Closed)
	s.Kill()
	slack.setDown(false)
	s.Serve()
	want(t, "the drain is told again", strings.Contains(slack.await(t, "Closed, returned: "+node), "Drained:"), false)
}
