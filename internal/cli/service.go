package cli

import (
	"context"
	"fmt"
	"os/exec"
	"strings"

	"github.com/nodemend/nodemend/internal/config"
)

// etc is where services have their configuration. Only tests change it.
var etc = "/etc"

// packagedDir is where the package's service has its configuration.
func packagedDir() string { return etc + "/nodemend" }

const ownUnit = "nodemend"

// isPackaged reports whether the configuration is the one that an installed service runs with.
func isPackaged(ctx context.Context, c *config.Config) bool {
	return c.Dir == packagedDir() && systemctl(ctx, "cat", ownUnit) == nil
}

func isActive(ctx context.Context, unit string) bool {
	return systemctl(ctx, "is-active", "--quiet", unit) == nil
}

func systemctl(ctx context.Context, args ...string) error {
	if out, err := exec.CommandContext(ctx, "systemctl", args...).CombinedOutput(); err != nil {
		return fmt.Errorf("systemctl %s failed (%w): %s", strings.Join(args, " "), err, strings.TrimSpace(string(out)))
	}
	return nil
}
