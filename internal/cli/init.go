package cli

import (
	"crypto/rand"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/nodemend/nodemend/internal/config"
	"github.com/nodemend/nodemend/policies"
)

//go:embed nodemend.yaml
var starterConfig []byte

const nextSteps = `Wrote %[1]s, two token files and the default policy. It starts in observe mode, and changes nothing.

1. Where scontrol works, run:
     nodemend serve --config %[1]s
2. Add this receiver to Alertmanager, let it read the token, and route node alerts to it:
     - name: nodemend
       webhook_configs:
       - url: http://127.0.0.1:9780/webhooks/alertmanager
         max_alerts: 0
         http_config: {authorization: {credentials_file: %[2]s}}
3. See what it would do:
     nodemend status --config %[1]s
`

func initCommand() *cobra.Command {
	return &cobra.Command{
		Use: "init DIR", Short: "Write a configuration, tokens and the default policy", Args: arguments(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			dir, err := filepath.Abs(args[0])
			if err != nil {
				return err
			}
			if err := writeSite(dir); err != nil {
				return err
			}
			cmd.Printf(nextSteps, filepath.Join(args[0], config.FileName), filepath.Join(dir, "webhook.token"))
			return nil
		},
	}
}

func writeSite(dir string) error {
	files := []struct {
		name string
		data []byte
		mode os.FileMode
	}{
		{config.FileName, starterConfig, 0o644},
		{"webhook.token", []byte(rand.Text() + "\n"), 0o600},
		{"operator.token", []byte(rand.Text() + "\n"), 0o600},
	}
	for _, name := range []string{files[0].name, files[1].name, files[2].name, "policies"} {
		if _, err := os.Lstat(filepath.Join(dir, name)); err == nil {
			return fmt.Errorf("%s exists already, so nothing was written", filepath.Join(dir, name))
		} else if !errors.Is(err, os.ErrNotExist) {
			return err
		}
	}
	if err := os.CopyFS(filepath.Join(dir, "policies"), policies.FS); err != nil {
		return err
	}
	for _, file := range files {
		if err := os.WriteFile(filepath.Join(dir, file.name), file.data, file.mode); err != nil {
			return err
		}
	}
	return nil
}
