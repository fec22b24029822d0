package cluster

import "testing"

func TestRule4ALabelNamesOneNodeOrNone(t *testing.T) {
	index := NewIndex([]Node{
		{Name: "gpu-1", Hostname: "vm000a.internal", Address: "192.0.2.1"},
		{Name: "GPU-2", Hostname: "shared", Address: "2001:db8::2"},
		{Name: "gpu-3.east", Hostname: "shared"},
		{Name: "gpu-3.west"},
	})
	for label, want := range map[string]string{
		"gpu-1": "gpu-1", "GPU-1.example.org:9400": "gpu-1", "vm000a": "gpu-1", "192.0.2.1:9100": "gpu-1",
		"gpu-2": "GPU-2", "[2001:db8::2]:9100": "GPU-2", "gpu-3.west": "gpu-3.west",
		"gpu-3": "", "shared": "", "192.0.2.9": "", "": "", "ALL": "", "gpu-[1-2]": "", "gpu-1,gpu-2": "",
		"gpu-1.x,gpu-2": "", "gpu-1:x": "", "-gpu-1": "", "gpu-1\n": "",
	} {
		if got := index.Find(label); got != want {
			t.Errorf("Find(%q) = %q; want %q", label, got, want)
		}
	}
}
