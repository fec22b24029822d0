package fakenode

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestWordsAreSplitAsAShellWould(t *testing.T) {
	got, err := splitWords(`sh  '-c' 'a b'\''$c' ''`)
	if want := []string{"sh", "-c", "a b'$c", ""}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
	for _, command := range []string{"a; b", "a $b", "a *", "a `b`", `a "b"`, "a\nb", "a 'b", "a | b", "a > b", `a \`} {
		if words, err := splitWords(command); err == nil {
			t.Errorf("%q was taken as %q", command, words)
		}
	}
}

func TestNothingThatACommandNamesIsRunOrRead(t *testing.T) {
	c := New(t, Options{}, GB300("n1"))
	made, private := filepath.Join(t.TempDir(), "made"), filepath.Join(t.TempDir(), "private")
	c.must(os.WriteFile(private, []byte("contents"), 0o600))
	run := []string{"sh", "-c", "touch " + made, "nodemend-run", "MARK", "5", "self"}
	for _, command := range []string{
		"touch " + made,
		JoinWords(slices.Concat(run, []string{"touch", made})),
		JoinWords(slices.Concat(run, []string{"sh", "-c", "touch " + made, "nodemend-read", "M", private})),
		JoinWords(slices.Concat(run, []string{"grep", "-e", "c", private})),
	} {
		reply := serve(c.store.dir, "n1", command)
		if _, err := os.Stat(made); !errors.Is(err, os.ErrNotExist) || strings.Contains(reply.Stdout, "contents") {
			t.Fatalf("%s reached this machine", command)
		}
	}
}

func TestABounceOfTheLabIsOneReboot(t *testing.T) {
	dir := t.TempDir()
	c := New(t, Options{Lab: dir}, GB300("n1"))
	write := func(name, content string) {
		c.must(os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		c.must(os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	c.Change("n1", func(n *Node) {
		n.LogXid(119, "timeout")
		n.Ports = []Port{PortDownUntilReboot, PortDownForGood}
	})
	before := c.Node("n1")
	write("log/reboots", "n10\nn1\n")
	for range 2 {
		n := c.Node("n1")
		if n.BootID() == before.BootID() || len(n.KernelLog) > 0 || !slices.Equal(n.Changes, []string{"reboot"}) || !slices.Equal(n.Ports, []Port{PortUp, PortDownForGood}) {
			t.Errorf("after the bounce: %+v", n)
		}
	}
	write("noboot/n1", "")
	if reply := serve(c.store.dir, "n1", "sh -c x nodemend-run MARK 5 root dmesg"); reply.Exit != exitSSH {
		t.Errorf("a node that stays off answered %+v", reply)
	}
}
