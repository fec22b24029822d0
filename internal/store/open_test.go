package store

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/nodemend/nodemend/internal/lib/secret"
	"github.com/nodemend/nodemend/internal/store/natsd"
)

func TestTheDataDirectoryIsPrivateAndHasOneUser(t *testing.T) {
	opts := Options{DataDir: filepath.Join(t.TempDir(), "data")}
	s := open(t, opts)
	if !s.Connected() || s.ClientURL() != "" {
		t.Errorf("connected: %t, listening at %q", s.Connected(), s.ClientURL())
	}
	info, err := os.Stat(opts.DataDir)
	must(t, err)
	if runtime.GOOS != "windows" && info.Mode().Perm() != 0o700 {
		t.Errorf("its mode is %v", info.Mode())
	}
	_, err = Open(patience(t), opts)
	wantError(t, err, opts.DataDir+": another nodemend is using it")
	s.Close()
	open(t, opts)
}

func TestOpenSaysWhatIsWrongAndFreesTheDirectory(t *testing.T) {
	dir := t.TempDir()
	taken := open(t, Options{Listen: "127.0.0.1:0"}).ClientURL()
	for words, opts := range map[string]Options{
		"needs data_dir":          {},
		"want host:port":          {DataDir: dir, Listen: "4222"},
		"Error listening":         {DataDir: dir, Listen: strings.TrimPrefix(taken, "nats://")},
		`client "a.>": a name is`: {DataDir: dir, Clients: map[string]natsd.Client{"a.>": {Passwords: secret.Fixed("x")}}},
		"password is empty":       {DataDir: dir, Clients: map[string]natsd.Client{"a": {Passwords: secret.Fixed("")}}},
		"for outside servers":     {DataDir: dir, CredentialsFile: "x.creds"},
		"for the embedded server": {URL: taken, Listen: "127.0.0.1:0"},
		"names no server":         {URL: " , "},
		"missing.creds":           {URL: taken, CredentialsFile: filepath.Join(dir, "missing.creds")},
	} {
		_, err := Open(patience(t), opts)
		wantError(t, err, words)
	}
	open(t, Options{DataDir: dir})
}

func TestANewerFormatIsRefused(t *testing.T) {
	const words = "has format version 3, from a newer nodemend"
	ctx, opts := patience(t), Options{DataDir: t.TempDir()}
	s := open(t, opts)
	writeNewer := func(subject string) {
		message := newMessage(subject, nil)
		message.Header.Set(headerFormat, "3")
		_, err := s.js.PublishMsg(ctx, message)
		must(t, err)
	}

	writeNewer(subjectWebhook)
	wantError(t, s.Follow(ctx, 0, nil), words)

	writeNewer(SubjectChange + "a")
	_, err := s.History(ctx, "a")
	wantError(t, err, words)
	_, err = s.Claim(ctx, nil)
	wantError(t, err, words)

	writeNewer(subjectClaim)
	_, err = s.writeClaim(ctx)
	wantError(t, err, words)

	config := s.state.CachedInfo().Config
	config.Metadata[metadataFormat] = "3"
	_, err = s.js.UpdateStream(ctx, config)
	must(t, err)
	s.Close()
	_, err = Open(ctx, opts)
	wantError(t, err, "stream STATE "+words)
}

func TestRule18AnAcknowledgedEventSurvivesSIGKILL(t *testing.T) {
	const childsDir = "NODEMEND_TEST_CHILD_DATA_DIR"
	if dir := os.Getenv(childsDir); dir != "" {
		must(t, open(t, Options{DataDir: dir}).Append(patience(t), webhook("n1")))
		fmt.Println("acknowledged")
		_, _ = io.Copy(io.Discard, os.Stdin) // until it is killed
		return
	}
	opts := Options{DataDir: t.TempDir()}
	child := exec.CommandContext(patience(t), os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), childsDir+"="+opts.DataDir)
	_, err := child.StdinPipe()
	must(t, err)
	output, err := child.StdoutPipe()
	must(t, err)
	must(t, child.Start())
	if line, err := bufio.NewReader(output).ReadString('\n'); line != "acknowledged\n" {
		t.Fatalf("the child said %q: %v", line, err)
	}
	_, err = Open(patience(t), opts)
	wantError(t, err, "another nodemend is using it")

	must(t, child.Process.Kill())
	wantError(t, child.Wait(), "")
	s := open(t, opts)
	if got := follow(t, s, 0)(); len(got.Events) != 1 || got.Events[0].Node != "n1" {
		t.Fatalf("got %+v", got)
	}
}
