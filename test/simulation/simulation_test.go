package simulation

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

const (
	// enoughSeeds reach every fault and every check.
	enoughSeeds      = 1000
	failuresInDetail = 3
)

var (
	seeds     = flag.Uint64("seeds", 24, "how many seeds to play")
	firstSeed = flag.Uint64("first", 1, "the first of them")
	onlySeed  = flag.Uint64("seed", 0, "play only this seed, and print its whole trace")
	record    = flag.String("record", "", "write each seed's whole trace into this folder")
	until     = flag.String("until", "", "stop at the first failure of a rule whose name starts with this")
)

func TestSeeds(t *testing.T) {
	if *onlySeed != 0 {
		r := play(*onlySeed, true)
		if fmt.Println(r.story("", len(r.trace))); r.failure != nil {
			t.Errorf("seed %d breaks %s\n%s", r.seed, r.failure.rule, r.failure.line)
		}
		return
	}
	defer debug.SetGCPercent(debug.SetGCPercent(800)) // a run is nearly all garbage
	met, failed := playAll(t)
	for i, r := range failed {
		if i < failuresInDetail {
			t.Error(r.describeFailure())
		} else {
			t.Errorf("seed %d breaks %s: %s", r.seed, r.failure.rule, r.failure.line)
		}
	}
	if *seeds >= enoughSeeds && *until == "" {
		judgeReach(t, met)
		judgeCeilings(t, met)
	}
}

// playAll shares the seeds out among the cores. Each is played by itself.
func playAll(t *testing.T) (met tally, failed []*run) {
	var mu sync.Mutex
	var played atomic.Uint64
	var players sync.WaitGroup
	met = tally{}
	for range runtime.GOMAXPROCS(0) {
		players.Go(func() {
			for n := played.Add(1); n <= *seeds; n = played.Add(1) {
				r := play(*firstSeed+n-1, *record != "")
				if *record != "" {
					if err := os.WriteFile(filepath.Join(*record, fmt.Sprint(r.seed)), []byte(r.story("", len(r.trace))+"\n"), 0o600); err != nil {
						t.Error(err)
					}
				}
				mu.Lock()
				for name, count := range r.met {
					met[name] += count
				}
				if r.failure != nil {
					if failed = append(failed, r); *until != "" && strings.HasPrefix(string(r.failure.rule), *until) {
						played.Store(*seeds)
					}
				}
				mu.Unlock()
			}
		})
	}
	players.Wait()
	slices.SortFunc(failed, func(a, b *run) int { return int(a.seed) - int(b.seed) })
	return met, failed
}

// judgeReach keeps the simulation honest: a fault that never strikes, or a check that never looks, proves nothing.
func judgeReach(t *testing.T, met tally) {
	wanted := slices.Concat(faultNames(), dispatcherSituations, providerSituations, kubernetesSituations, []string{"a fenced commit"})
	for _, f := range kubernetesFaults {
		wanted = append(wanted, f.name)
	}
	for _, about := range allRules {
		wanted = append(wanted, string(about))
	}
	for _, name := range wanted {
		if met[name] == 0 {
			t.Errorf("never reached in %d seeds: %s", *seeds, name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(met)) {
		fmt.Printf("%9d  %s\n", met[name], name)
	}
}

func TestASeedPlaysTheSameEveryTime(t *testing.T) {
	stories := map[string]bool{}
	for seed := range min(*seeds/4, 100) {
		a, b := play(*firstSeed+seed, true), play(*firstSeed+seed, true)
		first, second := strings.Split(a.story("", len(a.trace)), "\n"), strings.Split(b.story("", len(b.trace)), "\n")
		for i := range min(len(first), len(second)) {
			if first[i] != second[i] {
				t.Fatalf("seed %d gave\n%s\nand then\n%s", a.seed, first[i], second[i])
			}
		}
		if len(first) != len(second) || a.disk.sum != b.disk.sum || a.steps != b.steps {
			t.Fatalf("seed %d stored other bytes, or took other steps, the second time", a.seed)
		}
		if story := strings.Join(first, "\n"); stories[story] {
			t.Fatalf("seed %d plays as an earlier one does", a.seed)
		} else {
			stories[story] = true
		}
	}
}
