package agent

import (
	"fmt"
	"os"
	"strings"
	"time"
)

// A container shares its kernel with the host, so these are read directly, as the kernel's log is.
const (
	uptimeFile = "/proc/uptime"
	bootIDFile = "/proc/sys/kernel/random/boot_id"
)

func readBootTime() (time.Time, error) {
	data, err := os.ReadFile(uptimeFile)
	if err != nil {
		return time.Time{}, err
	}
	seconds, _, _ := strings.Cut(string(data), " ")
	uptime, err := time.ParseDuration(seconds + "s")
	if err != nil {
		return time.Time{}, fmt.Errorf("%s: %w", uptimeFile, err)
	}
	return time.Now().Add(-uptime), nil
}

func readBootID() (string, error) {
	data, err := os.ReadFile(bootIDFile)
	return strings.TrimSpace(string(data)), err
}
