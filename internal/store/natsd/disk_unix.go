//go:build linux || darwin

package natsd

import (
	"fmt"
	"os"
	"path/filepath"
	"syscall"
)

func freeBytes(dir string) (free uint64, known bool) {
	var disk syscall.Statfs_t
	// Some filesystems report no sizes.
	if err := syscall.Statfs(dir, &disk); err != nil || disk.Blocks == 0 {
		return 0, false
	}
	return disk.Bavail * uint64(disk.Bsize), true
}

// CheckOwner keeps root from leaving files in a store that its server could then not write.
func CheckOwner(dir string) error {
	var lock syscall.Stat_t
	used := syscall.Stat(filepath.Join(dir, lockName), &lock) == nil
	if used && int(lock.Uid) != os.Geteuid() {
		return fmt.Errorf("the store in %s belongs to the user with the id %d; run this as that user", dir, lock.Uid)
	}
	return nil
}
