package cli

import (
	"crypto/rand"
	_ "embed"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/nodemend/nodemend/deploy/alertmanager"
	"github.com/nodemend/nodemend/internal/config"
	"github.com/nodemend/nodemend/internal/config/profile"
	"github.com/nodemend/nodemend/internal/policy/schema"
	"github.com/nodemend/nodemend/rules"
)

//go:embed nodemend.yaml
var starterConfig []byte

//go:embed workflow.yml
var starterWorkflow string

const (
	workflowFile = ".github/workflows/nodemend-policy.yml"
	snippetFile  = "alertmanager-snippet.yml"
	schemasDir   = "schemas"
	policiesDir  = "policies"
	webhookToken = "webhook.token"

	// As the shipped alertmanager.yml has them.
	localURL         = "http://127.0.0.1:9780"
	shippedTokenFile = "/etc/nodemend/webhook.token"
)

func initCommand() *cobra.Command {
	var name string
	cmd := &cobra.Command{
		Use: "init DIR", Short: "Write a configuration, tokens, and the default policy with its tests", Args: arguments(1, 1),
		Example: "  nodemend init site\n  nodemend init --profile cyclecloud /etc/nodemend",
		RunE: func(cmd *cobra.Command, args []string) error {
			dir, err := filepath.Abs(args[0])
			if err != nil {
				return err
			}
			p, err := starter(name, cmd.Flags().Changed("profile"))
			if err != nil {
				return err
			}
			if err := writeSite(dir, p); err != nil {
				return err
			}
			kept, err := writeExtras(dir, p)
			if err != nil {
				return err
			}
			cmd.Print(nextSteps(args[0], dir, name, p))
			if pinnedVersion() == unknownVersion && !slices.Contains(kept, workflowFile) {
				cmd.Printf("This build does not know its version, so put yours in %s.\n", filepath.Join(args[0], workflowFile))
			}
			for _, name := range kept {
				cmd.Printf("%s exists already, and is left as it is.\n", filepath.Join(args[0], name))
				if name == ".gitignore" {
					cmd.Printf("Add these lines to it:\n%s", keptOutOfGit(p))
				}
			}
			return nil
		},
	}
	cmd.Flags().StringVar(&name, "profile", "", "write a set-up that mends nodes on one of: "+strings.Join(profile.Names(), ", "))
	completeFlag(cmd, "profile", cobra.FixedCompletions(profile.Names(), cobra.ShellCompDirectiveNoFileComp))
	return cmd
}

func starter(name string, named bool) (*profile.Profile, error) {
	if named {
		return profile.Load(name)
	}
	p, err := profile.Default()
	if err != nil {
		return nil, err
	}
	p.Files[config.FileName] = starterConfig
	return p, nil
}

func secretsOf(p *profile.Profile) []string {
	return append([]string{webhookToken, "operator.token"}, p.Secrets...)
}

// secretPatterns cover, in any folder, the secrets that a site adds later under the names that the manual
// uses, their copies during a rotation, and backups. site.conf has the passwords of deploy/nats/prepare.
var secretPatterns = []string{
	"*.token", "*.token.*", "*.password", "*.password.*", "*.secret", "*.secret.*", "*.credential", "*.creds", "*.key", "*key.pem",
	"*.url", "*.backup", "site.conf",
}

func keptOutOfGit(p *profile.Profile) string {
	named := "/" + strings.Join(slices.Concat(secretsOf(p), p.KeepOutOfGit, []string{"data/"}), "\n/") + "\n"
	return named + strings.Join(secretPatterns, "\n") + "\n"
}

// writeSite writes nothing if any of its files is there already.
func writeSite(dir string, p *profile.Profile) error {
	names := slices.Sorted(maps.Keys(p.Files))
	for _, name := range slices.Concat([]string{config.FileName}, secretsOf(p), []string{policiesDir}, names) {
		if _, err := os.Lstat(filepath.Join(dir, name)); err == nil {
			return fmt.Errorf("%s exists already, so nothing was written", filepath.Join(dir, name))
		} else if !errors.Is(err, os.ErrNotExist) {
			return err
		}
	}
	for _, name := range names {
		mode := os.FileMode(0o644)
		if slices.Contains(p.Programs, name) {
			mode = 0o755
		}
		if err := writeWithFolder(filepath.Join(dir, name), withSchema(name, p.Files[name]), mode); err != nil {
			return err
		}
	}
	for _, folder := range []string{"playbooks", "gate"} {
		if err := os.MkdirAll(filepath.Join(dir, policiesDir, folder), 0o755); err != nil {
			return err
		}
	}
	for _, name := range secretsOf(p) {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(rand.Text()+"\n"), 0o600); err != nil {
			return err
		}
	}
	return nil
}

func writeWithFolder(file string, data []byte, mode os.FileMode) error {
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		return err
	}
	return os.WriteFile(file, data, mode)
}

// withSchema adds the comment by which editors find the schema of one of nodemend's YAML files.
func withSchema(name string, data []byte) []byte {
	inPolicy, isPolicy := strings.CutPrefix(name, policiesDir+"/")
	if name != config.FileName && (!isPolicy || path.Ext(name) != ".yaml" || strings.HasPrefix(inPolicy, rules.Base+"/")) {
		return data
	}
	location := strings.Repeat("../", strings.Count(name, "/")) + schemasDir + "/" + schema.For(inPolicy)
	return append([]byte("# yaml-language-server: $schema="+location+"\n"), data...)
}

// alertmanagerSnippet is the shipped configuration, with this site's address and token.
func alertmanagerSnippet(dir string, p *profile.Profile) string {
	url, tokenFile := localURL, filepath.Join(dir, webhookToken)
	if p.Chart != nil {
		url, tokenFile = p.Chart.URL, p.Chart.TokenFile
	}
	return strings.NewReplacer(localURL, url, shippedTokenFile, strconv.Quote(tokenFile)).Replace(alertmanager.Config)
}

// writeExtras writes what Alertmanager, a repository and an editor need. It returns the files that were there already.
func writeExtras(dir string, p *profile.Profile) (kept []string, err error) {
	schemas, err := schema.Files()
	if err != nil {
		return nil, err
	}
	workflow := strings.Replace(starterWorkflow, "@VERSION", "@"+pinnedVersion(), 1)
	files := map[string][]byte{".gitignore": []byte(keptOutOfGit(p)), workflowFile: []byte(workflow), snippetFile: []byte(alertmanagerSnippet(dir, p))}
	for name, data := range schemas {
		files[path.Join(schemasDir, name)] = data
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		file := filepath.Join(dir, name)
		if _, err := os.Lstat(file); err == nil {
			kept = append(kept, name)
		} else if err := writeWithFolder(file, files[name], 0o644); err != nil {
			return nil, err
		}
	}
	return kept, nil
}
