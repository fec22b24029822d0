package upgrade

import (
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/policy/check"
	"github.com/nodemend/nodemend/internal/policy/shipped"
	"github.com/nodemend/nodemend/policies"
	"github.com/nodemend/nodemend/rules"
)

var update = flag.Bool("update", false, "write flat.sum anew")

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// folder is a policy's files by name.
type folder map[string][]byte

func flat(t *testing.T, profile string) folder {
	archive, err := txtar.ParseFile("testdata/flat.txtar")
	must(t, err)
	f := folder{}
	for _, file := range archive.Files {
		if from, name, _ := strings.Cut(file.Name, "/"); from == "default" || from == profile {
			f[name] = file.Data
		}
	}
	return f
}

func (f folder) fs() fs.FS {
	files := fstest.MapFS{}
	for name, data := range f {
		files[name] = &fstest.MapFile{Data: data}
	}
	return files
}

func (f folder) edit(t *testing.T, name, old, changed string) {
	t.Helper()
	if !strings.Contains(string(f[name]), old) {
		t.Fatalf("%s lacks %q", name, old)
	}
	f[name] = []byte(strings.Replace(string(f[name]), old, changed, 1))
}

// deleteRule takes out the lines from the rule's name to the next empty one.
func (f folder) deleteRule(t *testing.T, file, name string) {
	_, rest, _ := strings.Cut(string(f[file]), "  - name: "+name+"\n")
	body, _, _ := strings.Cut(rest, "\n\n")
	f.edit(t, file, "  - name: "+name+"\n"+body, "")
}

// upgraded returns a result that has no finding, and that a second upgrade leaves alone.
func (f folder) upgraded(t *testing.T) (folder, check.Report) {
	t.Helper()
	plan, err := NewPlan(f.fs(), rules.Options{})
	must(t, err)
	report := check.Check(plan.Result(), rules.Options{})
	must(t, report.Err())
	again, err := NewPlan(plan.Result(), rules.Options{})
	if must(t, err); !again.Empty() {
		t.Errorf("a second upgrade writes %v and removes %v", slices.Collect(maps.Keys(again.Write)), again.Remove)
	}
	result, err := read(plan.Result())
	must(t, err)
	return result, report
}

func (f folder) own() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(f)), func(name string) bool { return strings.HasPrefix(name, "base/") })
}

func does(policy *rules.Policy, event string) string {
	words := strings.Fields(event)
	subject := rules.Subject{Source: "alertmanager", Event: bus.Event{Name: words[0], Labels: map[string]string{}}}
	for _, label := range words[1:] {
		name, value, _ := strings.Cut(label, "=")
		subject.Event.Labels[name] = value
	}
	return outcome(policy, subject)
}

func TestTheChecksumsAreThoseOfTheFlatPolicy(t *testing.T) {
	all, want := sumsOf(flat(t, "default")), ""
	for _, part := range slices.Sorted(maps.Keys(all)) {
		want += all[part] + " " + part + "\n"
	}
	if *update {
		must(t, os.WriteFile("flat.sum", []byte(want), 0o644))
	} else if flatSums != want {
		t.Error("flat.sum is out of date; run this test with -update")
	}
}

func TestAFolderWithNoEditsKeepsNothingOfItsOwn(t *testing.T) {
	windows := flat(t, "default")
	for name, data := range windows {
		windows[name] = []byte("\ufeff" + strings.ReplaceAll(string(data), "\n", "\r\n"))
	}
	current, err := read(policies.FS)
	must(t, err)
	for name, f := range map[string]folder{"as written": flat(t, "default"), "saved on Windows": windows, "a copy of this release": current} {
		result, report := f.upgraded(t)
		if own := slices.DeleteFunc(result.own(), func(name string) bool { return name == "schedules.yaml" }); !slices.Equal(own, []string{"checks.yaml", "limits.yaml"}) {
			t.Errorf("%s: the site has %v", name, own)
		}
		for _, s := range report.Suite.Folder().Settings {
			if !strings.HasPrefix(s.File, "base") {
				t.Errorf("%s: %s is kept in %s", name, s.Key, s.File)
			}
		}
	}
}

func TestEachProfileKeepsItsChoicesAndPassesItsTests(t *testing.T) {
	for _, profile := range []string{"bare-metal", "crusoe", "cyclecloud", "slinky"} {
		t.Run(profile, func(t *testing.T) {
			f := flat(t, profile)
			before, err := rules.Load(f.fs(), rules.Options{})
			must(t, err)
			_, report := f.upgraded(t)
			after, err := report.Verify()
			must(t, err)
			drain := rules.Subject{Source: "slurm", Event: bus.Event{Name: "SlurmDrain", Labels: map[string]string{"reason": "Kill task failed"}}}
			if got := outcome(after, drain); got != "playbook stuck-task" {
				t.Errorf("a task that was not killed gets %s", got)
			}
			if profile == "cyclecloud" {
				return
			}
			if want := slices.Concat(before.Checks().Skip, []string{"dcgm-diag-2", "dcgm-diag-3"}); !slices.Equal(after.Checks().Skip, want) {
				t.Errorf("skip is %v, want %v", after.Checks().Skip, want)
			}
			if skus := after.Checks().SKUs; len(skus) != 1 || !skus[0].Default || after.Playbook("nccl-low").Drain {
				t.Errorf("the SKUs are %v, or nccl-low drains", skus)
			}
		})
	}
}

func TestASiteKeepsItsEditsAndGainsTheNewDefaults(t *testing.T) {
	f := flat(t, "default")
	f.edit(t, "limits.yaml", "out_of_service: {max: 10%, at_least: 3}", "out_of_service: {max: 1%, at_least: 3} # ask the owners first")
	f.edit(t, "limits.yaml", "replace: {max: 2%, at_least: 2,", "replace: {max: 2%,")
	f.edit(t, "rules/50-default.yaml", "playbook: thermal", "playbook: general")
	f.edit(t, "playbooks/ib-port-down.yaml", "rank: ", "retry: {times: 5, after: 7m}\n# rank: ")
	f.edit(t, "checks.yaml", "gemm: {duration: 60s, timeout: 5m}\n", "")
	f.edit(t, "checks.yaml", "    sxids: NvLink\n", "")
	f["tests/history.yaml"] = slices.Concat(f["tests/history.yaml"], []byte(`
  - name: ours
    timeline: [*xid79, {at: 10m, node: gpu-1, expect: {actions: [drain, replace]}}]
`))
	result, report := f.upgraded(t)
	after, err := report.Verify()
	must(t, err)

	limits := after.Limits.For(20, nil)
	got := fmt.Sprint(limits.OutOfService.Max, after.Limits.For(1000, nil).OutOfService.Max, after.Limits.For(1000, nil).Planned.Max, limits.Replace.Max)
	if got != "3 10 10 1" || !strings.Contains(string(result["limits.yaml"]), "ask the owners first") {
		t.Errorf("the limits are %s, from:\n%s", got, result["limits.yaml"])
	}
	if got := does(after, "GPUThermalFailure"); got != "playbook general" {
		t.Errorf("the edited rule gives %s", got)
	}
	if after.Playbook("ib-port-down").Retries != 5 || after.Checks().GEMM.Duration != 0 || after.Replacement().Categories["sxids"] != "" {
		t.Errorf("an edit is lost; checks.yaml is:\n%s", result["checks.yaml"])
	}
	if does(after, "GPUXidError xid=151") != "playbook gpu-reset" || after.Playbook("acceptance") == nil || len(after.Checks().SKUs) < 3 {
		t.Error("a new default is missing")
	}
	if tests := string(result["tests/history.yaml"]); strings.Count(tests, "- name:") != 1 || !strings.Contains(tests, "name: ours") {
		t.Errorf("the site's tests are:\n%s", tests)
	}
}

func TestRulesKeepTheirOrderAndTheirDeletions(t *testing.T) {
	const defaults = "rules/50-default.yaml"
	own := func(name, when string) []byte {
		return fmt.Appendf(nil, "# Ours.\nrules:\n  - {name: %s, when: '%s', issue: own, playbook: thermal}\n", name, when)
	}
	for name, c := range map[string]struct {
		edit   func(f folder)
		events []string
	}{
		"a rule before the shipped ones": {func(f folder) { f["rules/10-a.yaml"] = own("a", `event.name == "GPUXidError"`) }, nil},
		"a rule that takes what is left": {func(f folder) { f["rules/99-a.yaml"] = own("a", `event.source != "slurm"`) }, []string{"Other"}},
		"a late rule for an Xid that the base now knows": {
			func(f folder) {
				f["rules/99-a.yaml"] = own("a", `event.name == "GPUXidError" && event.labels.xid == "121"`)
			}, []string{"GPUXidError xid=121"},
		},
		"two late rules that overlap": {func(f folder) {
			f["rules/51-a.yaml"] = own("a", `event.name in ["IBPortDown", "Fan"]`)
			f["rules/52-b.yaml"] = []byte(`rules: [{name: b, when: 'event.name in ["Fan", "Pump"]', ignore: true}]`)
		}, []string{"Fan", "Pump"}},
		"an Xid added to a later rule": {func(f folder) { f.edit(t, defaults, `["11", `, `["151", "11", `) }, []string{"GPUXidError xid=151", "GPUXidError xid=8"}},
		"an edited rule that the base has split": {
			func(f folder) { f.edit(t, defaults, "playbook: general", "playbook: thermal") }, []string{"NodeUnhealthy cause=gpu_memory"},
		},
		"an edited rule that the base has joined with another": {func(f folder) { f.edit(t, defaults, `["79", "95"]`, `["79"]`) }, nil},
		"a deleted rule":     {func(f folder) { f.deleteRule(t, defaults, "fatal-xid") }, nil},
		"no rule for Xid 64": {func(f folder) { f.deleteRule(t, defaults, "remap-failed-xid") }, nil},
		"a rule turned off":  {func(f folder) { f.edit(t, defaults, "name: ib-port-down\n", "name: ib-port-down\n    enabled: no\n") }, nil},
		"a deleted file":     {func(f folder) { delete(f, "rules/55-storage.yaml") }, nil},
		"a file that is last": {func(f folder) {
			f["rules/60-a.yaml"], f["rules/70-b.yaml"] = own("a", `event.labels.rack == "r1"`), f[defaults]
			delete(f, defaults)
		}, []string{"IBPortDown rack=r1", "StorageUnhealthy rack=r1"}},
	} {
		t.Run(name, func(t *testing.T) {
			f := flat(t, "default")
			c.edit(f)
			before, err := rules.Load(f.fs(), rules.Options{})
			must(t, err)
			_, report := f.upgraded(t)
			for _, event := range append(c.events, "GPUXidError xid=79", "GPUXidError xid=95", "GPUXidError xid=64", "GPUXidError xid=48",
				"GPUXidError xid=31", "IBPortDown", "NodeUnhealthy", "StorageUnhealthy", "RackFault") {
				if was, is := does(before, event), does(report.Suite.Policy(), event); was != is {
					t.Errorf("%s: %s, and now %s", event, was, is)
				}
			}
		})
	}
}

func (f folder) notes(t *testing.T) string {
	t.Helper()
	plan, err := NewPlan(f.fs(), rules.Options{})
	must(t, err)
	return strings.Join(plan.Notes, "\n")
}

func TestAPolicyWrittenFromScratchGetsNoNullsAndIsToldOfNoEdits(t *testing.T) {
	f := folder{
		"gate/limits.rego":       flat(t, "default")["gate/limits.rego"],
		"playbooks/general.yaml": []byte("{confirm: [xids], remedies: [[reboot]], verify: [xids]}"),
		"rules/10-own.yaml":      []byte(`rules: [{name: own, when: 'event.name == "NodeUnhealthy"', issue: own, playbook: general}]`),
	}
	before, err := rules.Load(f.fs(), rules.Options{})
	must(t, err)
	result, report := f.upgraded(t)
	for _, s := range report.Suite.Folder().Settings {
		if !strings.HasPrefix(s.File, "base") {
			t.Errorf("%s is set in %s", s.Key, s.File)
		}
	}
	if written := string(result["limits.yaml"]) + string(result["checks.yaml"]); strings.Contains(written, ": null") {
		t.Errorf("it has written:\n%s", written)
	}
	if notes := f.notes(t); strings.Contains(notes, "deleted") || strings.Contains(notes, "keeps") || strings.Count(notes, "\n") > 3 {
		t.Errorf("the notes are:\n%s", notes)
	}
	for _, nodes := range []int{4, 1000} {
		parts := map[string]int{rules.PartPartition + "gpu": nodes}
		if was, is := fmt.Sprint(before.Limits.For(nodes, parts)), fmt.Sprint(report.Suite.Policy().Limits.For(nodes, parts)); was != is {
			t.Errorf("the limits were %s, and are %s", was, is)
		}
	}
}

func TestOnlyAValueIsSaidToBeKept(t *testing.T) {
	f := flat(t, "default")
	f.edit(t, "limits.yaml", "borrow: {max: 18}\n", "")
	f.edit(t, "checks.yaml", "gemm: {duration: 60s, timeout: 5m}\n", "")
	f.edit(t, "checks.yaml", "boot_settle: 3m", "boot_settle: 9m")
	want := "checks.yaml keeps what differs from the default: boot_settle\nchecks.yaml lacks these keys, so null keeps out those of base/: gemm"
	if got := f.notes(t); got != want {
		t.Errorf("the notes are:\n%s", got)
	}
}

func TestADeletedGateStaysOut(t *testing.T) {
	f := flat(t, "default")
	f["gate/ours.rego"] = f["gate/limits.rego"]
	delete(f, "gate/limits.rego")
	_, report := f.upgraded(t)
	if deciding := report.Suite.Folder().Deciding; len(deciding) != 1 || filepath.Base(deciding[0].Package.Location.File) != "ours.rego" {
		t.Errorf("%d files decide", len(deciding))
	}
}

// olderBase is a site whose base an earlier release wrote, with another limit and a playbook that is gone.
func olderBase() folder {
	f := folder(shipped.Files())
	f["base/limits.yaml"] = []byte("borrow: {max: 4}\n")
	f["base/playbooks/gone.yaml"] = []byte("{remedies: [], verify: [xids]}\n")
	f["limits.yaml"] = []byte("min_available: 1 # ours\n")
	manifest := ""
	for name, data := range f {
		if within, found := strings.CutPrefix(name, "base/"); found && name != shipped.Manifest {
			manifest += fmt.Sprintf("%s: %q\n", within, shipped.Checksum(data))
		}
	}
	f[shipped.Manifest] = []byte(manifest)
	return f
}

func TestOnlyTheBaseIsRenewed(t *testing.T) {
	f := olderBase()
	before, outline := rules.Inspect(f.fs(), rules.Options{})
	result, report := f.upgraded(t)
	want := folder(shipped.Files())
	want["limits.yaml"] = f["limits.yaml"]
	if !maps.EqualFunc(result, want, slices.Equal) {
		t.Errorf("the result has %v", slices.Sorted(maps.Keys(result)))
	}
	changes := fmt.Sprint(Changes(Version{before, outline}, Version{report.Suite.Policy(), report.Suite.Folder()}))
	if !strings.Contains(changes, "borrow.max: 4 -> 18") || !strings.Contains(changes, "gone: gone") || strings.Contains(changes, "min_available") {
		t.Errorf("the changes are %s", changes)
	}
}

func TestAnEditInTheBaseIsFoundAndCopied(t *testing.T) {
	f := olderBase()
	f.edit(t, "base/limits.yaml", "4", "5")
	f["base/rules/ours.yaml"] = []byte("rules: []\n")
	f["base/checks.yaml"] = []byte(strings.ReplaceAll(string(f["base/checks.yaml"]), "\n", "\r\n"))
	plan, err := NewPlan(f.fs(), rules.Options{})
	must(t, err)
	if !slices.Equal(plan.Edited, []string{"base/limits.yaml", "base/rules/ours.yaml"}) {
		t.Errorf("the edits are %v", plan.Edited)
	}
	if copied := string(plan.Write[".before-upgrade/base/limits.yaml"]); copied != "borrow: {max: 5}\n" {
		t.Errorf("the copy is %q", copied)
	}
}

func TestAnUpgradeThatIsCutOffDoesNotLoadAndCanBeFinished(t *testing.T) {
	dir := t.TempDir()
	must(t, os.CopyFS(dir, flat(t, "slinky").fs()))
	plan, err := NewPlan(os.DirFS(dir), rules.Options{})
	must(t, err)
	obstacle := filepath.Join(dir, "base", "rules")
	must(t, os.Mkdir(filepath.Dir(obstacle), 0o755))
	must(t, os.WriteFile(obstacle, nil, 0o644))
	if err := plan.Apply(dir); err == nil || !Unfinished(dir) {
		t.Fatalf("with a file in a folder's place, the error is %v", err)
	}
	if _, err := rules.Load(os.DirFS(dir), rules.Options{}); err == nil || !strings.Contains(err.Error(), "has not finished") {
		t.Errorf("half an upgrade loads with the error %v", err)
	}
	must(t, os.Remove(obstacle))
	must(t, Finish(dir))
	got, err := read(os.DirFS(dir))
	must(t, err)
	want, err := read(plan.Result())
	must(t, err)
	if !maps.EqualFunc(got, want, slices.Equal) {
		t.Errorf("the folder has %v", slices.Sorted(maps.Keys(got)))
	}
}

func TestNothingIsChangedThroughALink(t *testing.T) {
	for _, linked := range []string{"limits.yaml", "rules"} {
		dir, other := t.TempDir(), t.TempDir()
		must(t, os.CopyFS(dir, flat(t, "slinky").fs()))
		must(t, os.CopyFS(other, os.DirFS(dir)))
		plan, err := NewPlan(os.DirFS(dir), rules.Options{})
		must(t, err)
		must(t, os.RemoveAll(filepath.Join(dir, linked)))
		must(t, os.Symlink(filepath.Join(other, linked), filepath.Join(dir, linked)))
		if err := plan.Apply(dir); err == nil || !strings.Contains(err.Error(), linked+" is a link") || Unfinished(dir) {
			t.Errorf("with a link as %s, the error is %v", linked, err)
		}
	}
}
