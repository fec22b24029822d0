package slurm

import (
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/lib/lease"
)

const testToken = "aaa.bbb.ccc"

func mustREST(t *testing.T, s RESTSettings) *REST {
	t.Helper()
	if s.Token == nil {
		s.Token = func() (string, error) { return testToken, nil }
	}
	r, err := NewREST(s)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func wantUnreachable(t *testing.T, err error, words string) {
	t.Helper()
	if !errors.Is(err, cluster.ErrAway) || !strings.Contains(err.Error(), words) {
		t.Errorf("got %v, want ErrAway with %q", err, words)
	}
}

// fakeRestd stands in for the releases that the tests cannot run. It has the nodes a1 to a3, and
// lacks POST nodes/, as 24.05 does.
type fakeRestd struct {
	mu           sync.Mutex
	versions     []string
	reservations []restReservation
	// refuses and ignores are two ways for a new reservation to come to nothing.
	refuses, ignores bool
	writes           []string
}

func (f *fakeRestd) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	f.mu.Lock()
	defer f.mu.Unlock()
	version, below, _ := strings.Cut(strings.TrimPrefix(req.URL.Path, "/slurm/"), "/")
	kind, name, _ := strings.Cut(below, "/")
	body, _ := io.ReadAll(req.Body)
	call := req.Method + " " + kind
	if !slices.Contains(f.versions, version) || call == "POST nodes" {
		http.Error(w, "no such path", http.StatusNotFound)
		return
	}
	if req.Method != http.MethodGet {
		f.writes = append(f.writes, strings.TrimSpace(fmt.Sprintf("%s %s %s", req.Method, below, body)))
	}
	switch {
	case call == "GET reservations":
		list, _ := json.Marshal(f.reservations)
		fmt.Fprintf(w, `{"reservations": %s}`, list)
		return
	case call == "GET node":
		fmt.Fprintf(w, `{"nodes": [{"name": %q, "state": ["IDLE"]}]}`, name)
		return
	case (call == "POST node" && name > "a3") || (call == "POST reservation" && f.refuses):
		http.Error(w, `{"errors": [{"error_number": 2018, "error": "not this one"}]}`, http.StatusInternalServerError)
		return
	case call == "POST reservation" && !f.ignores:
		var asked newReservation
		_ = json.Unmarshal(body, &asked) // what is missing shows in the read-back
		f.reservations = append(f.reservations, restReservation{Name: asked.Name, Flags: asked.Flags, Hostlist: strings.Join(asked.Nodes, ","), Start: asked.Start})
	case call == "DELETE reservation":
		f.reservations = slices.DeleteFunc(f.reservations, func(r restReservation) bool { return r.Name == name })
	}
	fmt.Fprint(w, `{"errors": []}`)
}

func serveREST(t *testing.T, handler http.Handler) *REST {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return mustREST(t, RESTSettings{URL: server.URL, Timeout: 2 * time.Second})
}

func TestTheNewestKnownVersionIsUsedAndAnUpgradeIsFollowed(t *testing.T) {
	fake := &fakeRestd{versions: []string{"v0.0.38", "v0.0.39", "v0.0.40"}}
	r, names := serveREST(t, fake), []string{"a1"}
	if request, err := r.Resume(t.Context(), names); err != nil || request != `POST /slurm/v0.0.40/node/a1 {"state":["RESUME"]}` {
		t.Errorf("%s: %v", request, err)
	}
	fake.versions = []string{"v0.0.42", "v0.0.43", "v0.0.44", "v0.0.45", "v0.0.46"}
	wantUnreachable(t, errorOf(r.Look(t.Context(), names)), "no longer serves v0.0.40")
	if request, err := r.Resume(t.Context(), names); err != nil || !strings.Contains(request, "v0.0.45") {
		t.Errorf("%s: %v", request, err)
	}
}

func TestAServerWithOnlyOlderVersionsIsRefusedByName(t *testing.T) {
	for want, versions := range map[string][]string{
		"v0.0.38 is too old": {"v0.0.36", "v0.0.37", "v0.0.38"}, "v0.0.39 is too old": {"v0.0.38", "v0.0.39"}, "serves none": nil,
	} {
		fake := &fakeRestd{versions: versions}
		wantUnreachable(t, errorOf(serveREST(t, fake).Drain(t.Context(), []string{"a1"}, "x")), want)
		if fake.writes != nil {
			t.Errorf("%v was sent %q", versions, fake.writes)
		}
	}
}

func TestWithoutABatchPathEachNodeIsWrittenAndARefusalStopsNone(t *testing.T) {
	fake := &fakeRestd{versions: []string{"v0.0.41"}}
	request, err := serveREST(t, fake).Drain(t.Context(), []string{"a1", "a9", "a3"}, "fan")
	if !restRefused(err) || len(fake.writes) != 3 || fake.writes[2] != `POST node/a3 {"state":["DRAIN"],"reason":"fan"}` {
		t.Errorf("got %v after %q", err, fake.writes)
	}
	if !strings.HasSuffix(request, "and the same for a[3,9]") {
		t.Errorf("got %s", request)
	}
}

func TestNoRequestIsMadeOfABadNameReasonOrJob(t *testing.T) {
	r, ctx := serveREST(t, http.HandlerFunc(func(_ http.ResponseWriter, req *http.Request) { t.Errorf("asked for %s", req.URL) })), t.Context()
	for _, name := range []string{"", "ALL", "a[1-9]", "a,b", "../nodes/", "..", "a?b"} {
		names := []string{name}
		for _, err := range []error{
			errorOf(r.Drain(ctx, names, "x")), errorOf(r.Resume(ctx, names)), errorOf(r.Look(ctx, names)), errorOf(r.PowerDown(ctx, name)),
			errorOf(r.Reserve(ctx, name)), errorOf(r.Unreserve(ctx, name)), errorOf(r.Annotate(ctx, name, "x")), errorOf(r.Drain(ctx, []string{"a1"}, name+"\n")),
		} {
			if err == nil {
				t.Errorf("%q was taken", name)
			}
		}
	}
}

func TestAReservationIsMadeOnceAndRemovedWhereTheAPIHasThem(t *testing.T) {
	fake := &fakeRestd{versions: []string{"v0.0.43"}}
	r, ctx := serveREST(t, fake), t.Context()
	if err := errors.Join(errorOf(r.Reserve(ctx, "a1")), errorOf(r.Reserve(ctx, "a1")), errorOf(r.PowerDown(ctx, "a1"))); err != nil {
		t.Fatal(err)
	}
	if nodes, err := r.Look(ctx, []string{"a1"}); err != nil || nodes["a1"].Maintenance {
		t.Errorf("our own reservation gives %+v, %v", nodes, err)
	}
	if _, err := r.Unreserve(ctx, "a1"); err != nil || !errors.Is(errorOf(r.Unreserve(ctx, "a1")), errors.ErrUnsupported) {
		t.Fatal(err)
	}
	if len(fake.writes) != 3 || fake.writes[2] != "DELETE reservation/nodemend-a1" {
		t.Errorf("got %q", fake.writes)
	}
}

func TestAReservationThatCameToNothingIsSaidSoAndAllowsNoPowerDown(t *testing.T) {
	for want, fake := range map[string]*fakeRestd{
		"not this one":   {versions: []string{"v0.0.44"}, refuses: true},
		"does not show":  {versions: []string{"v0.0.44"}, ignores: true},
		"v0.0.42 cannot": {versions: []string{"v0.0.42"}},
	} {
		r := serveREST(t, fake)
		if _, err := r.Reserve(t.Context(), "a1"); !errors.Is(err, errors.ErrUnsupported) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		if request, err := r.PowerDown(t.Context(), "a1"); request != noRequest || err == nil || errors.Is(err, errors.ErrUnsupported) {
			t.Errorf("%s: got %v", request, err)
		}
	}
}

func TestOnlyAnActiveMaintenanceOfSomeoneElsesCounts(t *testing.T) {
	at := func(seconds int64) restNumber { return restNumber{Set: true, Number: seconds} }
	maint := []string{"IGNORE_JOBS", "MAINT"}
	m, err := maintenanceAt(time.Unix(200, 0), []restReservation{
		{"now", maint, "a[1-2]", at(200), at(300)}, {"later", maint, "a3", at(201), at(300)}, {"over", maint, "a4", at(100), at(200)},
		{"class", []string{"FLEX"}, "a5", at(100), at(300)}, {"nodemend-a6", maint, "a6", at(100), at(300)},
	})
	if err != nil || len(m.nodes) != 2 || !m.covers("a2") {
		t.Errorf("got %v, %v", m, err)
	}
}

func TestNoStrangeAnswerReadsAsAnEmptyOrHealthyCluster(t *testing.T) {
	for _, answer := range []string{"", "<html>", "{}", "null", `{"nodes": []}`, `{"nodes": [{"name": "a1"}]}`, `{"nodes": [{"name": "a1", "state": ["IDLE"]}`} {
		r := serveREST(t, http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
			if strings.HasSuffix(req.URL.Path, "/ping/") || strings.HasSuffix(req.URL.Path, "/reservations/") {
				fmt.Fprint(w, `{"reservations": []}`)
			} else {
				fmt.Fprint(w, answer)
			}
		}))
		if nodes, err := r.Look(t.Context(), []string{"a1"}); err == nil {
			t.Errorf("%q gave %v", answer, nodes)
		}
		if jobs, err := r.Jobs(t.Context(), []string{"a1"}); err == nil {
			t.Errorf("%q gave %v", answer, jobs)
		}
	}
}

func TestTheTokenFollowsNoRedirectAndIsInNoError(t *testing.T) {
	r := serveREST(t, http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if req.URL.Path == "/elsewhere" {
			t.Error("the redirect was followed")
		}
		w.Header().Set("Location", "/elsewhere")
		http.Error(w, "you sent "+req.Header.Get("X-SLURM-USER-TOKEN"), http.StatusTemporaryRedirect)
	}))
	if _, err := r.Poll(t.Context()); err == nil || !strings.Contains(err.Error(), "307: you sent TOKEN") {
		t.Errorf("got %v", err)
	}
}

func TestAHungServerIsUnreachableByTheDeadline(t *testing.T) {
	r := serveREST(t, http.HandlerFunc(func(_ http.ResponseWriter, req *http.Request) { <-req.Context().Done() }))
	r.timeout = 50 * time.Millisecond
	wantUnreachable(t, errorOf(r.Poll(t.Context())), "did not answer within 50ms")
}

func TestSlurmrestdIsReachedOverTLSAndOverASocket(t *testing.T) {
	fake, dir := &fakeRestd{versions: []string{"v0.0.44"}}, t.TempDir()
	secure := httptest.NewTLSServer(fake)
	defer secure.Close()
	ca := filepath.Join(dir, "ca.pem")
	if err := os.WriteFile(ca, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw}), 0o600); err != nil {
		t.Fatal(err)
	}
	short, err := os.MkdirTemp("/tmp", "restd") // t.TempDir can be too long for a socket
	if err != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(short)
	socket, err := net.Listen("unix", short+"/s")
	if err != nil {
		t.Fatal(err)
	}
	local := &httptest.Server{Listener: socket, Config: &http.Server{Handler: fake}}
	local.Start()
	defer local.Close()

	for _, s := range []RESTSettings{{URL: secure.URL + "/", CAFile: ca}, {URL: "unix://" + short + "/s"}} {
		if nodes, err := mustREST(t, s).Look(t.Context(), []string{"a1"}); err != nil || !nodes["a1"].Available() {
			t.Errorf("%s: got %v, %v", s.URL, nodes, err)
		}
	}
	wantUnreachable(t, errorOf(mustREST(t, RESTSettings{URL: secure.URL}).Poll(t.Context())), "certificate")
}

func TestTheTasksOfAnArrayAreCounted(t *testing.T) {
	for list, want := range map[string]int{"": 0, "7": 1, "1-10": 10, "1-9:2%3": 5, "0-3,8,10-11": 7, "1,3,5-6,1...": 4} {
		if got := countTasks(list); got != want {
			t.Errorf("%q: got %d, want %d", list, got, want)
		}
	}
}

func TestRESTStopsBetweenTwoNodesOnceTheLeaseLapses(t *testing.T) {
	f := &fakeRestd{versions: []string{"v0.0.38", "v0.0.39", "v0.0.40"}}
	ctx := lease.Within(t.Context(), func() bool {
		f.mu.Lock()
		defer f.mu.Unlock()
		return len(f.writes) == 0
	})
	_, err := serveREST(t, f).Resume(ctx, []string{"a1", "a2", "a3"})
	if wantUnreachable(t, err, "lease"); len(f.writes) != 1 {
		t.Errorf("it wrote %q", f.writes)
	}
}

func TestARequeueThroughSlurmrestdWaitsForItsTurn(t *testing.T) {
	fake := &fakeRestd{versions: []string{"v0.0.45"}}
	r := serveREST(t, fake)
	r.turns.writes = lane{running: make(chan struct{})} // it never has room
	if _, err := r.Requeue(t.Context(), "7"); !errors.Is(err, cluster.ErrBusy) || fake.writes != nil {
		t.Errorf("got %v after %q", err, fake.writes)
	}
}
