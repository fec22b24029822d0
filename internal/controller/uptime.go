package controller

import (
	"bytes"
	"crypto/rand"
	"os"
	"time"

	"github.com/nodemend/nodemend/internal/core"
)

// systemUptime counts from the machine's boot, so that it also measures the time between two runs of
// nodemend. Where the kernel does not tell of its boot, it counts from this call.
func systemUptime() func() core.Uptime {
	began := time.Now()
	atStart, err := readUptime()
	if err != nil {
		atStart = core.Uptime{Boot: rand.Text()}
	}
	return func() core.Uptime {
		return core.Uptime{Boot: atStart.Boot, Elapsed: atStart.Elapsed + time.Since(began)}
	}
}

func readUptime() (core.Uptime, error) {
	uptime, err := os.ReadFile("/proc/uptime")
	if err != nil {
		return core.Uptime{}, err
	}
	boot, err := os.ReadFile("/proc/sys/kernel/random/boot_id")
	if err != nil {
		return core.Uptime{}, err
	}
	seconds, _, _ := bytes.Cut(uptime, []byte(" "))
	elapsed, err := time.ParseDuration(string(seconds) + "s")
	return core.Uptime{Boot: string(bytes.TrimSpace(boot)), Elapsed: elapsed}, err
}
