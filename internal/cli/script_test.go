package cli

import (
	"cmp"
	"errors"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){
		"nodemend": func() {
			etc = cmp.Or(os.Getenv("ETC"), etc)
			os.Exit(Main())
		},
		"systemctl": standInSystemctl,
	})
}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata", RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("ETC", filepath.Join(env.WorkDir, "etc"))
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"fails": fails, "private": private, "takeport": takePort},
	})
}

// fails runs a program that must exit 1. "! exec" would also take a panic.
func fails(ts *testscript.TestScript, _ bool, argv []string) {
	err := ts.Exec(argv[0], argv[1:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || exit.ExitCode() != 1 {
		ts.Fatalf("got %v, want exit status 1", err)
	}
}

// private checks that only its owner may read each file.
func private(ts *testscript.TestScript, _ bool, files []string) {
	for _, file := range files {
		info, err := os.Stat(ts.MkAbs(file))
		ts.Check(err)
		if info.Mode() != 0o600 {
			ts.Fatalf("%s has the mode %s", file, info.Mode())
		}
	}
}

// takePort listens on loopback until the script ends, and puts the address into $TAKEN.
func takePort(ts *testscript.TestScript, _ bool, _ []string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	ts.Check(err)
	ts.Defer(func() { listener.Close() })
	ts.Setenv("TAKEN", listener.Addr().String())
}
