package cluster

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestExpand(t *testing.T) {
	for hostlist, want := range map[string]string{
		"gpu-[1-3]":         "gpu-1 gpu-2 gpu-3",
		"gpu-[08-10],login": "gpu-08 gpu-09 gpu-10 login",
		"r[1-2]n[1,3]":      "r1n1 r1n3 r2n1 r2n3",
		"n[4294967295-4294967296,18446744073709551615]": "n4294967295 n4294967296 n18446744073709551615",
		"a b":          "a b",
		"n[9-10].rack": "n9.rack n10.rack",
	} {
		names, err := Expand(hostlist)
		if got := strings.Join(names, " "); err != nil || got != want {
			t.Errorf("Expand(%q) = %q, %v; want %q", hostlist, got, err, want)
		}
	}
}

func TestExpandRefuses(t *testing.T) {
	for _, hostlist := range []string{"", "ALL", "all", "-x", "a[1", "a[3-1]", "a[x]", "a]", "a;b", "a\nb", "a[1-999999999]", "a[0-18446744073709551615]", "a[1-999]b[1-999]"} {
		if names, err := Expand(hostlist); err == nil {
			t.Errorf("Expand(%q) gave %d names; want an error", hostlist, len(names))
		}
	}
}

func TestCompressExpandsToTheSameNames(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	formats := []string{"gpu-%d", "gpu-%02d", "gpu-%03d", "r1n%d", "n%d.x", "gpu-9999999999%d"}
	for range 500 {
		names := []string{"gpu-"}
		for range random.IntN(60) {
			names = append(names, fmt.Sprintf(formats[random.IntN(len(formats))], random.IntN(14)))
		}
		hostlist := Compress(names)
		got, err := Expand(hostlist)
		slices.Sort(got)
		slices.Sort(names)
		if names = slices.Compact(names); err != nil || !slices.Equal(got, names) {
			t.Fatalf("%v became %q and then %v, %v", names, hostlist, got, err)
		}
	}
}

func TestCompress(t *testing.T) {
	if got, want := Compress([]string{"gpu-10", "gpu-9", "gpu-2", "login", "gpu-11"}), "gpu-[2,9-11],login"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
