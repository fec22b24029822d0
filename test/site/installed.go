//go:build bench || e2e

package site

import (
	"os"
	"testing"

	"github.com/nodemend/nodemend/test/lab"
)

// InitInstalled is Init with another build of nodemend, in a folder of the test's choice.
func InitInstalled(t testing.TB, slurm *lab.Lab, program, dir string) *Nodemend {
	t.Helper()
	address := FreeAddress(t)
	n := &Nodemend{Dir: dir, URL: "http://" + address, Env: append(os.Environ(), slurm.Env()...), t: t, program: []string{program}, elsewhere: t.TempDir()}
	n.succeed(n.Command("init", dir))
	n.useOwnAddresses(address)
	return n
}

// Confine runs the installed program, from now on, as the last arguments of this command.
func (n *Nodemend) Confine(command ...string) { n.program = append(command, n.program...) }
