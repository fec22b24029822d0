//go:build e2e

package web_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/config"
	"github.com/nodemend/nodemend/internal/controller/people"
	"github.com/nodemend/nodemend/internal/controller/view"
	"github.com/nodemend/nodemend/internal/core"
	"github.com/nodemend/nodemend/internal/executor"
	"github.com/nodemend/nodemend/internal/server/api"
)

// tap presses the button whose label starts so, as a finger would: it must be on the screen, and not covered.
func (b *browser) tap(label string) {
	b.t.Helper()
	find := fmt.Sprintf(`[...(document.querySelector("dialog[open]") ?? document.querySelector("main")).querySelectorAll("button")].find(b => b.textContent.startsWith(%s))`, js(label))
	b.until(find)
	at := eval[[2]float64](b, fmt.Sprintf(`(b => { b.scrollIntoView({block: "center"}); const r = b.getBoundingClientRect(); return [r.x + r.width/2, r.y + r.height/2] })(%s)`, find))
	b.do(chromedp.MouseClickXY(at[0], at[1]))
}

func (b *browser) signIn(token string) {
	b.t.Helper()
	b.sees("Sign in with your token")
	b.press(token + kb.Enter)
}

func (b *browser) lock() {
	b.t.Helper()
	b.tabTo("Lock")
	b.press(kb.Enter)
}

func TestOnAPhoneAnOperatorApprovesAndOthersCannot(t *testing.T) {
	t.Parallel()
	r := start(t, setUp{nodes: 36})
	shared, tokens := api.NewClient(r.Addr(), token), map[string]string{}
	for name, role := range map[string]people.Role{"ada": people.Operator, "bo": people.Reader, "cy": people.Operator} {
		tokens[name] = must(shared.AddToken(t.Context(), "root", name, role))
	}
	r.order(core.Order{Verb: core.OrderReboot, Rack: "r1", By: "root"})
	incident := r.await("rack r1", bus.Approval)
	approval := []byte(`{"nodes": ["` + incident.ID + `"], "action": "drain", "by": "ada"}`)

	b := browse(r)
	b.do(chromedp.EmulateViewport(360, 740), chromedp.Navigate(view.PageURL(b.base).Of(incident.ID)))
	b.signIn(tokens["bo"])
	b.sees("bo (reader)", "go past a limit")
	if eval[bool](b, "!!document.querySelector('button.order')") || r.request(http.MethodPost, "/api/v1/approve", tokens["bo"], approval).status != http.StatusForbidden {
		t.Error("a reader may give an order")
	}

	b.lock()
	b.signIn(tokens["cy"])
	b.tap("Approve")
	if err := shared.RevokeToken(t.Context(), "root", "cy"); err != nil {
		t.Fatal(err)
	}
	b.tap("Yes, approve")
	b.sees("Refused", "the token of cy was revoked")
	b.tap("Close")

	b.signIn(tokens["ada"])
	b.tap("Approve " + incident.Action)
	b.sees("Rack r1 is rebooted", "that one action, once")
	if eval[bool](b, "document.documentElement.scrollWidth > 360") {
		t.Error("the page is wider than a phone")
	}
	b.tap("Yes, approve")
	b.sees("Done", "ada: approved "+incident.Action, "Closed, handed over")

	var audit []string
	for _, e := range must(api.NewClient(r.Addr(), tokens["bo"]).Audit(t.Context(), "", "1h", "")) {
		audit = append(audit, fmt.Sprint(e.By, " ", e.OwnLogin, " ", e.Order, " ", e.Refused))
	}
	for _, want := range []string{"root false reboot 0", "bo true approve 1", "root false token-revoke 0", "cy true approve 1", "ada true approve 0"} {
		if !strings.Contains(strings.Join(audit, "\n"), want) {
			t.Errorf("the audit lacks %q: %q", want, audit)
		}
	}
}

func TestAStalePageApprovesNothingElseAndThePageCanPauseRetryAndCancel(t *testing.T) {
	t.Parallel()
	r := start(t, setUp{nodes: 36})
	r.order(core.Order{Verb: core.OrderDrain, Rack: "r1"})
	r.await("rack r1", bus.Approval)
	b := browse(r)
	b.signIn(token)
	b.tap("Approve drain")
	r.order(core.Order{Verb: core.OrderCancel, Rack: "r1"})
	r.await("rack r1", bus.Closed)
	r.order(core.Order{Verb: core.OrderReboot, Rack: "r1"})
	b.tap("Yes, approve")
	b.sees("Refused", "no open incident")
	b.tap("Close")
	r.await("rack r1", bus.Approval)

	r.needAPerson("gpu-20", "fan swap")
	b.visit("incident?id=gpu-20")
	b.tap("Pause")
	b.tabTo("")
	b.press("cabling" + kb.Enter)
	b.tap("Close")
	b.sees("Paused for gpu-20", "“cabling”", "It ends in 59m")
	for _, steps := range [][]string{{"End the pause", "Yes, unpause"}, {"Retry", "Yes, retry"}} {
		b.tap(steps[0])
		b.tap(steps[1])
		b.until("document.querySelector('dialog h2').textContent === 'Done'")
		b.tap("Close")
	}
	b.sees("handed the node over")
	b.visit("incident?id=" + url.QueryEscape("rack r1"))
	b.tap("Cancel")
	r.order(core.Order{Verb: core.OrderPause, Rack: "r1", Reason: "mine now"})
	b.tap("Yes, cancel")
	b.sees("Refused", "it has changed since it was shown")
	b.tap("Close")
	b.sees("mine now")
	b.tap("Cancel")
	b.tap("Yes, cancel")
	r.await("rack r1", bus.Closed)
}

func TestAnotherSiteCannotRideOnTheLoginProxy(t *testing.T) {
	t.Parallel()
	r := start(t, setUp{nodes: 8, adjust: func(c *config.Config, _ *executor.Executor) {
		c.Proxy = config.Proxy{Header: "X-Forwarded-User", Secret: config.SecretAt(filepath.Join(c.Dir, "token"), ""), Operators: []string{"ada"}}
	}})
	// The proxy takes every browser for ada, as it would one that has her cookie.
	proxy := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(p *httputil.ProxyRequest) {
		p.SetURL(&url.URL{Scheme: "http", Host: r.Addr()})
		p.Out.Header.Set("X-Forwarded-User", "ada")
		p.Out.Header.Set("Nodemend-Proxy-Secret", token)
	}})
	defer proxy.Close()
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "another site") }))
	defer other.Close()

	b := browseFrom(t, "http://127.0.0.1:")
	b.do(chromedp.Navigate(other.URL))
	eval[bool](b, fmt.Sprintf(`fetch("%s/api/v1/pause", {method: "POST", mode: "no-cors", body: '{"reason": "forged"}'}).then(() => true)`, proxy.URL))
	b.do(chromedp.Navigate(proxy.URL))
	b.sees("ada", "No incident needs a person")
	if pause := r.Controller().Status().Pause; pause != nil {
		t.Fatalf("another site has paused nodemend: %+v", pause)
	}
	b.tabTo("Pause")
	b.press(kb.Enter + kb.Tab + "power work" + kb.Enter)
	b.sees("Paused: no new action starts", "ada, ")
}
