package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing/fstest"

	"github.com/spf13/cobra"
	"go.yaml.in/yaml/v3"

	"github.com/nodemend/nodemend/internal/cli/render"
	"github.com/nodemend/nodemend/internal/config"
	"github.com/nodemend/nodemend/internal/lib/wholefile"
	"github.com/nodemend/nodemend/internal/probe/baseline"
	"github.com/nodemend/nodemend/internal/server"
	"github.com/nodemend/nodemend/internal/server/api"
	"github.com/nodemend/nodemend/rules"
)

func baselineCommand(s *site) *cobra.Command {
	cmd := &cobra.Command{
		Use: "baseline", Short: "Show each kind of machine in the fleet, and the nodes that differ from their peers", Args: arguments(0, 0),
		Example: "  nodemend baseline\n  nodemend baseline --write                 # put the kinds in checks.yaml\n" +
			"  nodemend baseline --write --dir policies  # in a checkout of the policy",
	}
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	write := cmd.Flags().Bool("write", false, "put the kinds in the policy's checks.yaml, keeping what is there")
	dir := cmd.Flags().String("dir", "", "the policy folder for --write (default policy.dir)")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		c, err := s.config()
		if err != nil {
			return err
		}
		switch {
		case !*write && *dir != "":
			return errors.New("--dir is for --write")
		case *write && *dir == "" && c.PolicyDir == "":
			return errors.New("the configuration has no policy.dir to write in: give --dir, with a checkout of the policy")
		case *dir == "":
			*dir = c.PolicyDir
		}
		client, err := api.ClientOf(c)
		if err != nil {
			return err
		}
		report, err := client.Baselines(cmd.Context())
		if err != nil {
			return err
		}
		out := cmd.OutOrStdout()
		if *asJSON {
			err = printJSON(out, report)
			out = cmd.ErrOrStderr() // the notes must not follow the JSON
		} else {
			render.Baselines(forPeople(cmd), report)
		}
		if err != nil || !*write {
			return err
		}
		notes, err := writeBaselines(*dir, c, report.Kinds)
		if len(notes) > 0 {
			fmt.Fprintf(out, "\n%s\n", strings.Join(notes, "\n"))
		}
		return err
	}
	return cmd
}

// writeBaselines changes the file only if the policy loads with it.
func writeBaselines(dir string, c *config.Config, kinds []baseline.Kind) (notes []string, err error) {
	if len(kinds) == 0 {
		return nil, errors.New("there is nothing to write yet")
	}
	files, options := server.PolicyFiles(dir, c)
	policy, outline := rules.Inspect(files, options)
	if policy == nil {
		return nil, fmt.Errorf("nothing is written, since the policy does not load:\n%w", outline.Mistakes.Err())
	}
	name := "checks.yaml"
	if _, err := fs.Stat(files, "checks.yml"); err == nil {
		name = "checks.yml"
	}
	path := filepath.Join(dir, name)
	old, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	// The site's list takes the place of the base's, so it starts as a copy.
	seeded, err := baseline.Inherit(old, inheritedSKUs(outline))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	edited, notes, err := baseline.Write(seeded, policy.Checks(), kinds)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if bytes.Equal(edited, seeded) {
		return append(notes, path+" is unchanged."), nil
	}
	if _, err := rules.Load(withFile{files, fstest.MapFS{name: {Data: edited}}}, options); err != nil {
		return nil, fmt.Errorf("nothing is written, since the policy would not load:\n%w", err)
	}
	if err := wholefile.Write(path, edited); err != nil {
		return nil, err
	}
	return append(notes, path+" is written. Review it, and commit it."), nil
}

// inheritedSKUs returns the list that is in force, if it is the base's.
func inheritedSKUs(outline *rules.Outline) *yaml.Node {
	for _, s := range outline.Settings {
		if s.Section == "checks" && s.Key == "skus" && s.File != outline.ChecksFile {
			return s.Value
		}
	}
	return nil
}

// withFile is a folder with one file replaced.
type withFile struct {
	folder fs.FS
	file   fstest.MapFS
}

func (w withFile) Open(name string) (fs.File, error) {
	if w.file[name] != nil {
		return w.file.Open(name)
	}
	return w.folder.Open(name)
}
