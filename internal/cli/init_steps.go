package cli

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/nodemend/nodemend/internal/config/profile"
	"github.com/nodemend/nodemend/internal/lib/text"
)

// In a step, DIR is the folder, TOKEN_FILE the webhook's token as Alertmanager sees it, and FROM_FILES
// kubectl's flags for the secrets.
var (
	stepsOnAHost = []string{
		`Add nodemend to this machine's Alertmanager and Prometheus. From the package, this also starts its service:
  nodemend connect --config DIR/nodemend.yaml
If they run elsewhere, paste DIR/` + snippetFile + ` into Alertmanager's configuration, with a copy of the
token, and change listen and alertmanager.url in nodemend.yaml, and the snippet's URL.`,
		`Where scontrol works, try every link. It changes nothing, and its last line always names the next step:
  nodemend doctor --config DIR/nodemend.yaml`,
		`Watch what it would do at ` + localURL + `/ with the token in DIR/operator.token. When you agree with it:
  nodemend enforce --config DIR/nodemend.yaml`,
	}
	stepsInKubernetes = []string{
		`From a checkout of nodemend, which has the chart, install it. Repeat the last line after each change:
  kubectl -n slurm create secret generic nodemend FROM_FILES
  DIR/policy-values | helm upgrade --install nodemend deploy/helm/nodemend -n slurm -f DIR/values.yaml -f -`,
		`Try every link. It changes nothing, and its last line always names the next step:
  kubectl -n slurm exec nodemend-0 -- nodemend doctor`,
		`Paste DIR/` + snippetFile + ` into Alertmanager's configuration, and mount DIR/webhook.token
in its pod as TOKEN_FILE.
Its routes send nodemend the alerts with the label nodemend="fault".`,
		`See what it would do at ` + localURL + `/ with the token in DIR/operator.token, while this runs:
  kubectl -n slurm port-forward service/nodemend 9780`,
	}
)

// nextSteps says what was written and what to do now. Given is the folder as it was typed.
func nextSteps(given, dir, name string, p *profile.Profile) string {
	given = shellPath(filepath.Clean(given))
	steps := stepsOnAHost
	tokenFile := filepath.Join(dir, webhookToken)
	secrets := secretsOf(p)
	if p.Chart != nil {
		steps = stepsInKubernetes
		tokenFile = p.Chart.TokenFile
		secrets = append(secrets, p.Chart.MoreSecrets...)
	}
	fromFile := "--from-file=" + given + "/"
	fill := strings.NewReplacer("DIR", given, "TOKEN_FILE", tokenFile, "FROM_FILES", fromFile+strings.Join(secrets, " "+fromFile))

	var out strings.Builder
	if name == "" {
		out.WriteString(fill.Replace("Wrote DIR/nodemend.yaml, two token files and the default policy."))
	} else {
		fmt.Fprintf(&out, "Wrote a set-up for %s to %s.", name, given)
	}
	out.WriteString(" It starts in observe mode, and changes nothing.\n\n")
	for i, step := range slices.Concat(p.Steps, steps) {
		fmt.Fprintf(&out, "%d. %s\n", i+1, fill.Replace(strings.ReplaceAll(strings.TrimSpace(step), "\n", "\n   ")))
	}
	out.WriteString("\nThe folder can be a git repository. It has the policy's tests, a workflow that runs them, and schemas for editors.\n")
	if name == "" {
		fmt.Fprintf(&out, "It has no way to reach the nodes yet. For a set-up that mends them: init --profile %s\n", strings.Join(profile.Names(), "|"))
	}
	return out.String()
}

var plainPath = regexp.MustCompile(`^[\w./][\w./-]*$`)

// shellPath quotes a path where a shell needs it, so that the commands can be pasted.
func shellPath(path string) string {
	if plainPath.MatchString(path) {
		return path
	}
	return text.ShellWord(path)
}
