package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// standInSystemctl comes first on every script's PATH, so that no script reaches the machine's services.
// It records each call in systemctl.calls. The units in $ACTIVE are active, and the call that equals $FAILING fails.
func standInSystemctl() {
	args := os.Args[1:]
	call := strings.Join(args, " ")
	file := filepath.Join(os.Getenv("WORK"), "systemctl.calls")
	earlier, _ := os.ReadFile(file) // the first call finds none
	if err := os.WriteFile(file, fmt.Appendln(earlier, call), 0o600); err != nil {
		panic(err)
	}
	switch {
	case call == os.Getenv("FAILING"):
		fmt.Fprintln(os.Stderr, "the job has failed")
		os.Exit(1)
	case args[0] == "is-active" && !slices.Contains(strings.Fields(os.Getenv("ACTIVE")), args[len(args)-1]):
		os.Exit(3)
	}
}
