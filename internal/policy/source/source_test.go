package source

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"github.com/nodemend/nodemend/internal/config"
	"github.com/nodemend/nodemend/policies"
	"github.com/nodemend/nodemend/rules"
)

func TestTheBaseIsCopiedWithTheSitesFiles(t *testing.T) {
	dir := t.TempDir()
	must(t, os.CopyFS(filepath.Join(dir, rules.Base), policies.FS))
	must(t, os.WriteFile(filepath.Join(dir, "limits.yaml"), []byte("borrow: 2"), 0o600))
	onDisk, err := rules.Load(os.DirFS(dir), rules.Options{})
	must(t, err)
	copied, err := readFolder(dir)
	must(t, err)
	loaded, err := rules.Load(copied.fs(), rules.Options{})
	must(t, err)
	if loaded.Revision != onDisk.Revision || copied.Files["base/tests/xids.yaml"] == nil {
		t.Errorf("the copy has revision %s and %d files; the folder has %s", loaded.Revision, len(copied.Files), onDisk.Revision)
	}
}

// TestMain stands in for "nodemend serve verify-policy".
func TestMain(m *testing.M) {
	if !slices.Equal(os.Args[1:], []string{"serve", VerifyCommand}) {
		os.Exit(m.Run())
	}
	if err := AnswerVerify(os.Stdin, os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

type files = map[string]string

const (
	gateHead = "package nodemend.gate\n\n"
	allow    = `decision := {"verdict": "allow", "reason": "fine"}`
)

// small is a whole policy, which names a command of the site's.
var small = files{
	"rules/a.yaml":           "rules: [{name: fan, when: event.name == 'Fan', issue: fan, playbook: general}]",
	"playbooks/general.yaml": "{remedies: [[reboot]], verify: [site-check]}",
	"gate/a.rego":            gateHead + allow,
	"limits.yaml":            "borrow: {max: 18}",
	"tests/a.yaml": `scenarios:
  - name: a fan fault is mended
    timeline:
      - {node: gpu-1, alert: {name: Fan}}
      - {at: 1h, node: gpu-1, expect: {actions: [drain, reboot, undrain]}}`,
}

var (
	changed = files{"limits.yaml": "borrow: {max: 8}"}
	broken  = files{"rules/a.yaml": "rules:\n  - {name: fan, when: event.name ==, issue: fan, playbook: general}"}
	failing = files{"rules/a.yaml": strings.Replace(small["rules/a.yaml"], "'Fan'", "'Pump'", 1)}
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// write lays the changes over the small policy.
func write(t *testing.T, dir string, changes ...files) {
	t.Helper()
	all := maps.Clone(small)
	for _, each := range changes {
		maps.Copy(all, each)
	}
	for name, content := range all {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
}

// sourceAt is the source of a nodemend that runs from home.
func sourceAt(t *testing.T, home, policy string) *Source {
	t.Helper()
	file := filepath.Join(home, config.FileName)
	must(t, os.WriteFile(file, []byte("commands: {site-check: {argv: [check]}}\npolicy: "+policy), 0o600))
	c, err := config.Load(file)
	must(t, err)
	return New(c, zerolog.Nop())
}

func start(t *testing.T, s *Source) State {
	t.Helper()
	state, err := s.Start(t.Context())
	must(t, err)
	s.Keep()
	return state
}

func startFolder(t *testing.T, changes ...files) (s *Source, first State, dir string) {
	t.Helper()
	home := t.TempDir()
	write(t, filepath.Join(home, "p"), changes...)
	s = sourceAt(t, home, "{dir: p}")
	return s, start(t, s), filepath.Join(home, "p")
}

// pollQuiet polls as if the folder had been left alone for long enough.
func pollQuiet(t *testing.T, s *Source) State {
	age(s)
	s.Poll(t.Context())
	age(s)
	return s.Poll(t.Context())
}

func TestAnEditIsPendingUntilItIsTakenUpOrRefused(t *testing.T) {
	s, state, dir := startFolder(t)
	for _, edit := range []files{changed, broken, small} {
		if s.Edited(state) {
			t.Fatal("a folder that was judged counts as edited")
		}
		write(t, dir, edit)
		if !s.Edited(s.Poll(t.Context())) {
			t.Fatal("an edit that is not at rest does not count")
		}
		state = pollQuiet(t, s)
	}
}

// age lets the quiet time pass.
func age(s *Source) {
	f := s.origin.(*folder)
	f.sameSince, f.readAt = f.sameSince.Add(-quietTime), f.readAt.Add(-quietTime)
}

func wantError(t *testing.T, err error, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if err == nil || !strings.Contains(err.Error(), phrase) {
			t.Fatalf("got the error %v; want %q in it", err, phrase)
		}
	}
}

// wantKept requires the earlier policy, with an error that has the phrases, or with none.
func wantKept(t *testing.T, got, earlier State, phrases ...string) {
	t.Helper()
	if got.Policy.Revision != earlier.Policy.Revision || (got.Err == nil) != (len(phrases) == 0) {
		t.Fatalf("got %s with the error %v; want %s", got.Policy.Revision, got.Err, earlier.Policy.Revision)
	}
	wantError(t, got.Err, phrases...)
}

func wantNew(t *testing.T, got, earlier State) {
	t.Helper()
	if got.Policy.Revision == earlier.Policy.Revision || got.Err != nil || got.Unverified != nil {
		t.Fatalf("got %s after %s, with %v and %v; want a good new one", got.Policy.Revision, earlier.Policy.Revision, got.Err, got.Unverified)
	}
}

func TestTheDefaultPolicyIsCopiedWholeAndPasses(t *testing.T) {
	t.Parallel()
	home := t.TempDir()
	must(t, os.CopyFS(filepath.Join(home, "p"), policies.FS))
	embedded, err := rules.Load(policies.FS, rules.Options{})
	must(t, err)
	state := start(t, sourceAt(t, home, "{dir: p}"))
	must(t, state.Unverified)
	wantKept(t, state, State{Policy: embedded})
}

func TestRule22OnlyAGoodRevisionGoesLive(t *testing.T) {
	t.Parallel()
	s, first, dir := startFolder(t)
	write(t, dir, changed, broken)
	wantKept(t, pollQuiet(t, s), first, "a.yaml:2")
	write(t, dir, changed, failing)
	wantKept(t, pollQuiet(t, s), first, "a fan fault is mended")
	wantKept(t, s.Reload(t.Context()), first, "a fan fault is mended")
	wantKept(t, start(t, sourceAt(t, filepath.Dir(dir), "{dir: p}")), first, "a fan fault is mended")
	write(t, dir, changed, misplaced)
	wantKept(t, pollQuiet(t, s), first, "gates/a.rego", "this file is not read")
	must(t, os.RemoveAll(dir))
	wantKept(t, pollQuiet(t, s), first, "the policy folder cannot be read")
	write(t, dir)
	wantKept(t, pollQuiet(t, s), first)

	write(t, dir, changed)
	second := pollQuiet(t, s)
	wantNew(t, second, first)
	write(t, dir, broken)
	wantKept(t, start(t, sourceAt(t, filepath.Dir(dir), "{dir: p}")), second, "a.yaml:2")
}

// misplaced would be passed over by the loader, so the checker must get to see it.
var misplaced = files{"gates/a.rego": "", "rules/site/a.yaml": "", "rules/b.yaml.txt": "", "limit.yaml": "", "gate/data.json": ""}

func wantMisplacedCopied(t *testing.T, got *snapshot, err error) {
	t.Helper()
	must(t, err)
	wanted := slices.Concat(slices.Collect(maps.Keys(small)), slices.Collect(maps.Keys(misplaced)))
	if slices.Sort(wanted); !slices.Equal(slices.Sorted(maps.Keys(got.Files)), wanted) {
		t.Errorf("copied %v; want %v", slices.Sorted(maps.Keys(got.Files)), wanted)
	}
}

func TestOnlyWhatLooksLikePolicyIsCopied(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, misplaced, files{"README.md": "", "rules/README.md": "", "rules/.a.yaml": "", "ansible/a.yaml": ""})
	must(t, os.Symlink("nowhere", filepath.Join(dir, "other.yaml")))
	got, err := readFolder(dir)
	wantMisplacedCopied(t, got, err)
	must(t, os.Symlink("nowhere", filepath.Join(dir, "checks.yaml")))
	_, err = readFolder(dir)
	wantError(t, err, "checks.yaml: cannot be read")
}

func TestAFolderThatIsBeingWrittenIsLeftAlone(t *testing.T) {
	t.Parallel()
	s, first, dir := startFolder(t)
	pollQuiet(t, s)
	// Empty, it would be a sound file, with the default limits.
	write(t, dir, files{"limits.yaml": ""})
	wantKept(t, s.Poll(t.Context()), first)
	wantKept(t, s.Poll(t.Context()), first)
	write(t, dir, changed)
	wantNew(t, s.Reload(t.Context()), first)
}

func TestAConfigMapIsWholeAtEachStepOfItsUpdate(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	at := func(name string) string { return filepath.Join(dir, name) }
	link := func(name string) { must(t, os.Symlink(filepath.Join(kubeletData, name), at(name))) }
	wantVersion := func(version string) {
		t.Helper()
		wanted, err := readFolder(at(version))
		must(t, err)
		if got, err := readFolder(dir); err != nil || !got.same(wanted) {
			t.Fatalf("the volume does not read as %s: %v", version, err)
		}
	}
	write(t, at("..1"))
	must(t, os.Symlink("..1", at(kubeletData)))
	for _, name := range []string{"rules", "playbooks", "gate", "tests", "limits.yaml"} {
		link(name)
	}
	write(t, at("..2"), failing, files{"checks.yaml": "boot_settle: 1s"})
	must(t, os.Remove(at("..2/limits.yaml")))
	wantVersion("..1")

	must(t, os.Symlink("..2", at("..data_tmp")))
	must(t, os.Rename(at("..data_tmp"), at(kubeletData)))
	wantVersion("..2")
	link("checks.yaml")
	wantVersion("..2")
	must(t, os.Remove(at("limits.yaml")))
	must(t, os.RemoveAll(at("..1")))
	wantVersion("..2")
}

func TestAFolderThatHasNeverPassedRunsWithAWarning(t *testing.T) {
	t.Parallel()
	s, first, dir := startFolder(t, failing)
	wantError(t, first.Unverified, "a fan fault is mended")
	wantKept(t, pollQuiet(t, s), first)

	write(t, dir, broken)
	if err := pollQuiet(t, s).Err; err == nil || strings.Contains(err.Error(), "anyway") {
		t.Errorf("a folder that does not load gave %v", err)
	}
	write(t, dir, failing, changed)
	wantKept(t, pollQuiet(t, s), first, "has changed and still fails", "runs it anyway", "a fan fault is mended")
	second := s.Reload(t.Context())
	if wantError(t, second.Unverified, "a fan fault is mended"); second.Err != nil || second.Policy.Revision == first.Policy.Revision {
		t.Fatalf("a reload left %s, with %v", second.Policy.Revision, second.Err)
	}
	wantKept(t, pollQuiet(t, s), second)

	write(t, dir, broken)
	wantKept(t, s.Reload(t.Context()), second, "a.yaml:2")
	_, err := sourceAt(t, filepath.Dir(dir), "{dir: p}").Start(t.Context())
	wantError(t, err, "a.yaml:2")

	write(t, dir)
	good := pollQuiet(t, s)
	wantNew(t, good, second)
	write(t, dir, failing)
	wantKept(t, s.Reload(t.Context()), good, "a fan fault is mended")
}

func TestARevisionWithNoTestsGoesLiveWithAWarning(t *testing.T) {
	t.Parallel()
	s, first, dir := startFolder(t)
	var log strings.Builder
	s.log = zerolog.New(&log)
	write(t, dir, changed)
	second := s.Reload(t.Context())
	wantNew(t, second, first)
	write(t, dir)
	must(t, os.RemoveAll(filepath.Join(dir, "tests")))
	wantNew(t, s.Reload(t.Context()), second)
	if pollQuiet(t, s); strings.Count(log.String(), "goes live untested") != 1 {
		t.Errorf("the log is %s", log.String())
	}
}

func TestTheStoredRevision(t *testing.T) {
	t.Parallel()
	s, first, dir := startFolder(t)
	home := filepath.Dir(dir)
	_, err := sourceAt(t, home, "{dir: other}").Start(t.Context())
	wantError(t, err, "other: the policy folder cannot be read")

	for content, complaint := range map[string]string{`{"format": 2, "files": []}`: "has format 2", `{"form`: "last-good.json"} {
		must(t, os.WriteFile(s.file, []byte(content), 0o600))
		_, err := s.LastGood()
		wantError(t, err, complaint)
		wantKept(t, start(t, sourceAt(t, home, "{dir: p}")), first)
	}
}

func TestADataDirThatCannotBeWrittenStopsNoRevision(t *testing.T) {
	t.Parallel()
	s, first, dir := startFolder(t)
	var log strings.Builder
	s.log, s.file = zerolog.New(&log), filepath.Join(s.file, "below-a-file")
	write(t, dir, changed)
	wantNew(t, s.Reload(t.Context()), first)
	if s.Poll(t.Context()); strings.Count(log.String(), "cannot be stored") != 1 {
		t.Errorf("the log is %s", log.String())
	}
}

func TestARevisionIsBounded(t *testing.T) {
	t.Parallel()
	s, first, dir := startFolder(t)
	write(t, dir, files{"limits.yaml": strings.Repeat("#\n", maxBytes/2)})
	wantKept(t, s.Reload(t.Context()), first, "may be 16 MiB in all")

	write(t, dir, files{"tests/a.yaml": strings.Replace(small["tests/a.yaml"], "timeline:",
		"files: {rules/0.yaml: \"rules: [{name: slow, issue: slow, playbook: general, when: 'let n = 1..2000; any(n, any(n, any(n, any(n, # < 0))))'}]\"}\n    timeline:", 1)})
	s.verifyLimit = time.Second
	wantKept(t, s.Reload(t.Context()), first, "did not finish within 1s")
	if at := s.refused.at; pollQuiet(t, s).Err == nil || s.refused.at != at {
		t.Error("it was checked again at once")
	}
}

func TestRegoHasNoNetworkAndNoFiles(t *testing.T) {
	t.Parallel()
	var requests atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		fmt.Fprint(w, "{}")
	}))
	defer server.Close()
	s, first, dir := startFolder(t)
	schema := filepath.Join(t.TempDir(), "schema.json")
	must(t, os.WriteFile(schema, []byte("{}"), 0o600))
	for _, call := range []string{
		fmt.Sprintf(`http.send({"method": "GET", "url": %q})`, server.URL),
		`net.lookup_ip_addr("127.0.0.1")`,
		`opa.runtime()`,
		fmt.Sprintf(`json.match_schema({}, {"$ref": %q})[0]`, server.URL),
		fmt.Sprintf(`json.verify_schema({"$ref": %q})[0]`, server.URL),
		fmt.Sprintf(`json.verify_schema({"$ref": %q})[0]`, "file://"+schema),
	} {
		write(t, dir, files{"gate/a.rego": gateHead + allow + " if " + call})
		if state := s.Reload(t.Context()); state.Err == nil || state.Policy != first.Policy || requests.Swap(0) > 0 {
			t.Errorf("%s got through, or gave %v", call, state.Err)
		}
	}
}

func TestRegoHasATimeLimit(t *testing.T) {
	t.Parallel()
	s, first, dir := startFolder(t)
	write(t, dir, files{"gate/a.rego": gateHead + allow + " if {\n n := numbers.range(1, 2000)\n some a in n\n some b in n\n some c in n\n a + b + c < 0\n}",
		"tests/a.yaml": "scenarios: []"})
	state := s.Reload(t.Context())
	wantNew(t, state, first)
	decision, err := state.Policy.Decide(rules.Question{})
	if wantError(t, err, "took longer than 1s"); decision.Verdict != rules.Deny {
		t.Errorf("the verdict is %s", decision.Verdict)
	}
}
