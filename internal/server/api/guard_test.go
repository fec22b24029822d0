package api

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/nodemend/nodemend/internal/step"
)

func TestNodesThatHangHoldUpNoOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		o := Options{}
		guards, mux := newGuards(o), http.NewServeMux()
		for _, r := range o.routes() {
			r.handler = http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
				if r.PathValue("node") != "" {
					time.Sleep(2 * time.Minute)
				}
			})
			mux.Handle(r.pattern, guards.guard(r))
		}
		mustPass := func(path string) {
			w := httptest.NewRecorder()
			mux.ServeHTTP(w, httptest.NewRequest(http.MethodPost, "http://127.0.0.1"+path, strings.NewReader("{}")))
			if w.Code != http.StatusOK {
				t.Errorf("%s: %d %s", path, w.Code, w.Body)
			}
		}
		var asked sync.WaitGroup
		for range maxChecksAtOnce {
			asked.Go(func() { mustPass(checkPath + "gpu-1") })
			asked.Go(func() { mustPass("/api/v1/readiness/gpu-1") })
		}
		synctest.Wait()
		began := time.Now()
		mustPass("/api/v1/pause")
		if waited := time.Since(began); waited > 0 {
			t.Errorf("the pause waited %s", waited)
		}
		asked.Wait()
	})
}

func TestAClientSendsNoMoreChecksThanTheServerRuns(t *testing.T) {
	var running atomic.Int32
	full := make(chan struct{})
	release := sync.OnceFunc(func() { close(full) })
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if now := running.Add(1); now > maxChecksAtOnce {
			t.Errorf("%d checks at once", now)
		} else if now == maxChecksAtOnce {
			release()
		}
		<-full
		running.Add(-1)
		_, _ = w.Write([]byte(`{"verdict": "pass"}`))
	}))
	defer server.Close()
	client := NewClient(server.Listener.Addr().String(), "")
	var checks sync.WaitGroup
	for range 3 * maxChecksAtOnce {
		checks.Go(func() {
			if r := client.Check(t.Context(), step.Request{Step: step.Xids, Node: "gpu-1", Checks: &step.Checks{}}); r.Verdict != step.Pass {
				t.Errorf("%s: %s", r.Verdict, r.Summary)
			}
		})
	}
	checks.Wait()
}
