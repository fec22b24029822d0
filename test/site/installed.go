//go:build bench || e2e

package site

import (
	"testing"

	"github.com/nodemend/nodemend/test/lab"
)

// InitInstalled is Init with another build of nodemend, in a folder of the test's choice.
func InitInstalled(t testing.TB, slurm *lab.Lab, program, dir string) *Nodemend {
	t.Helper()
	return initIn(t, dir, []string{program}, slurm)
}

// Confine runs the installed program, from now on, as the last arguments of this command.
func (n *Nodemend) Confine(command ...string) { n.program = append(command, n.program...) }
