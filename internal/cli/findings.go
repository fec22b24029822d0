package cli

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/nodemend/nodemend/internal/lib/yamlfile"
	"github.com/nodemend/nodemend/internal/policy/check"
)

// reporter shows findings with a caret, and as GitHub's annotations if asked to.
type reporter struct {
	cmd    *cobra.Command
	github bool
}

func newReporter(cmd *cobra.Command) *reporter {
	r := &reporter{cmd: cmd}
	cmd.Flags().BoolVar(&r.github, "github", false, "also print annotations for GitHub Actions")
	return r
}

func (r *reporter) show(w io.Writer, findings yamlfile.Findings) {
	for _, f := range findings {
		file, _ := os.ReadFile(f.File) // without it, there is no excerpt
		fmt.Fprintln(w, check.Show(f, file))
		r.annotate(f)
	}
}

func (r *reporter) annotate(f yamlfile.Finding) {
	if r.github {
		file, _ := os.ReadFile(f.File) // without it, the annotation has no line
		r.cmd.Println(check.Annotation(f, file))
	}
}

// refuse shows an error that is findings, and passes on any other.
func (r *reporter) refuse(err error) error {
	findings, ok := errors.AsType[yamlfile.Findings](err)
	if !ok {
		return err
	}
	r.show(r.cmd.ErrOrStderr(), findings)
	return errReported
}

// open is policyFolder, with annotations for the configuration's mistakes. These get no excerpt, since a line may hold a password.
func (r *reporter) open(s *site, dir string) (policyFolder, error) {
	folder, err := s.policyFolder(dir)
	findings, _ := errors.AsType[yamlfile.Findings](err)
	for _, f := range findings {
		r.annotate(f)
	}
	return folder, err
}
