//go:build e2e

// Package e2e tests the built binaries against a real Alertmanager, Slurm and sshd.
package e2e

import (
	"testing"

	"github.com/nodemend/nodemend/test/site"
)

func TestMain(m *testing.M) { site.Main(m) }
