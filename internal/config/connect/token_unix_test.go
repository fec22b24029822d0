//go:build unix

package connect

import (
	"errors"
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"syscall"
	"testing"
)

// editAsRoot gives an edit with a token, on a machine where Alertmanager's user is nobody.
func editAsRoot(t *testing.T) (*Edit, *user.User) {
	nobody, err := user.Lookup("nobody")
	if err != nil || os.Geteuid() != 0 {
		t.Skip("it needs root, and the user nobody")
	}
	owners, realChown := tokenOwners, chown
	t.Cleanup(func() { tokenOwners, chown = owners, realChown })
	tokenOwners = []string{"no-such-user", nobody.Username}
	return &Edit{File: filepath.Join(t.TempDir(), "alertmanager.yml"), token: "first"}, nobody
}

func wantToken(t *testing.T, e *Edit, owner *user.User) {
	t.Helper()
	if err := e.Write(t.Context()); err != nil {
		t.Fatal(err)
	}
	var stat syscall.Stat_t
	content, err := os.ReadFile(e.path(tokenFile))
	if err := errors.Join(err, syscall.Stat(e.path(tokenFile), &stat)); err != nil {
		t.Fatal(err)
	}
	if got, want := fmt.Sprintf("%d %o %s", stat.Uid, stat.Mode&0o777, content), owner.Uid+" 600 "+e.token+"\n"; got != want {
		t.Errorf("its owner, mode and content are %q, want %q", got, want)
	}
}

func TestOnlyAlertmanagersUserCanReadTheTokenAlsoAfterARotation(t *testing.T) {
	e, nobody := editAsRoot(t)
	wantToken(t, e, nobody)
	e.token = "second"
	wantToken(t, e, nobody)
}

func TestAChownThatFailsIsTriedAgainByTheNextRun(t *testing.T) {
	e, nobody := editAsRoot(t)
	working := chown
	chown = func(*os.File, int, int) error { return syscall.EPERM }
	if err := e.Write(t.Context()); !errors.Is(err, syscall.EPERM) {
		t.Fatalf("got %v", err)
	}
	chown = working
	wantToken(t, e, nobody)
}
