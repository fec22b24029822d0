package source

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/nodemend/nodemend/internal/config"
)

const (
	listLimit  = 15 * time.Second
	fetchLimit = 2 * time.Minute
	// maxFetchBytes bounds what one commit takes on disk, with all that it holds beside the policy.
	maxFetchBytes = 256 << 20
	// failuresForgiven keeps a hiccup of the git server from raising an alert.
	failuresForgiven = 2
)

var (
	wholeCommit = regexp.MustCompile(`^([0-9a-fA-F]{40}|[0-9a-fA-F]{64})$`)
	errTooLarge = errors.New("the commit is too large")
)

// repository is a policy in git. No clone is kept and nothing is checked out: a new commit is fetched
// alone into an empty repository and read from its objects. So no hook, attribute, link or submodule
// has any effect, and a force-push is a push like any other.
type repository struct {
	config.PolicyGit
	// scratch is where the commits are fetched to.
	scratch  string
	maxFetch int64

	// tip is the object that the ref named when it was last fetched, and files or refusal what came of it.
	tip      string
	files    *snapshot
	refusal  error
	failures int
}

// transientError is a failure that a later try may not have, even with no new commit.
type transientError struct{ error }

func (r *repository) now(ctx context.Context) (*snapshot, error) {
	if r.refusal != nil {
		r.tip = ""
	}
	return r.look(ctx)
}

func (r *repository) poll(ctx context.Context) (*snapshot, error) {
	files, err := r.look(ctx)
	if r.failures > 0 && r.failures <= failuresForgiven {
		return nil, nil
	}
	return files, err
}

func (r *repository) look(ctx context.Context) (*snapshot, error) {
	ref, tip, err := r.resolve(ctx)
	if err == nil && tip != r.tip {
		files, fetchErr := r.fetch(ctx, ref, tip)
		if isTransient(fetchErr) {
			err = fetchErr
		} else {
			r.tip, r.files, r.refusal = tip, files, fetchErr
		}
	}
	if isTransient(err) {
		r.failures++
		return nil, fmt.Errorf("%s cannot be fetched: %w", r.URL, err)
	}
	r.failures = 0
	if err != nil {
		return nil, err
	}
	return r.files, r.refusal
}

func isTransient(err error) bool {
	_, transient := errors.AsType[transientError](err)
	return transient
}

// resolve returns the ref's full name, and the object that it names now.
func (r *repository) resolve(ctx context.Context) (ref, tip string, err error) {
	if wholeCommit.MatchString(r.Ref) {
		return strings.ToLower(r.Ref), strings.ToLower(r.Ref), nil
	}
	names := []string{"refs/heads/" + r.Ref, "refs/tags/" + r.Ref}
	if r.Ref == "HEAD" || strings.HasPrefix(r.Ref, "refs/") {
		names = []string{r.Ref}
	}
	ctx, cancel := context.WithTimeout(ctx, listLimit)
	defer cancel()
	out, err := r.command().run(ctx, nil, append([]string{"ls-remote", "--", r.URL}, names...)...)
	if err != nil {
		return "", "", transientError{err}
	}
	for line := range strings.Lines(string(out)) {
		object, name, _ := strings.Cut(strings.TrimSpace(line), "\t")
		if !slices.Contains(names, name) || !wholeCommit.MatchString(object) {
			continue
		}
		// Git would take the tag, and so let whoever may push tags go past a protected branch.
		if ref != "" {
			return "", "", fmt.Errorf("%s has both a branch and a tag %s; set policy.git.ref to %s or %s", r.URL, r.Ref, names[0], names[1])
		}
		ref, tip = name, object
	}
	if ref == "" && r.Ref == "HEAD" {
		return "", "", fmt.Errorf("%s has no default branch; push one, or set policy.git.ref", r.URL)
	}
	if ref == "" {
		return "", "", fmt.Errorf("%s has no branch or tag %s; for a commit, policy.git.ref takes the whole hash", r.URL, r.Ref)
	}
	return ref, tip, nil
}

func (r *repository) fetch(ctx context.Context, ref, tip string) (*snapshot, error) {
	ctx, cancel := context.WithTimeout(ctx, fetchLimit)
	defer cancel()
	dir, err := r.emptyFolder()
	if err != nil {
		return nil, transientError{err}
	}
	defer os.RemoveAll(dir)
	git := r.command()
	git.flags = append(git.flags, "--git-dir="+dir)
	create := []string{"init", "--quiet", "--bare", "--template="}
	if len(tip) == 64 {
		create = append(create, "--object-format=sha256")
	}
	if _, err := git.run(ctx, nil, create...); err != nil {
		return nil, transientError{err}
	}

	fetching, stop := context.WithCancelCause(ctx)
	go r.stopIfTooLarge(fetching, stop, dir)
	_, err = git.run(fetching, nil, "fetch", "--quiet", "--depth=1", "--no-tags", "--no-recurse-submodules", "--", r.URL, ref)
	stop(nil)
	if errors.Is(context.Cause(fetching), errTooLarge) || sizeOf(dir) > r.maxFetch {
		return nil, fmt.Errorf("commit %s: it is over %d MiB with all its files; give the policy a repository of its own", shortCommit(tip), r.maxFetch>>20)
	}
	if err != nil {
		return nil, transientError{err}
	}
	out, err := git.run(ctx, nil, "rev-parse", "--verify", "FETCH_HEAD^{commit}")
	if err != nil {
		return nil, transientError{err}
	}
	commit := strings.TrimSpace(string(out))
	// If the ref has moved meanwhile, the next look fetches it once more.
	files, err := readCommit(ctx, git, commit, r.Folder)
	if err != nil {
		return nil, fmt.Errorf("commit %s: %w", shortCommit(commit), err)
	}
	return files, nil
}

// emptyFolder also clears away what a crash has left.
func (r *repository) emptyFolder() (string, error) {
	if err := os.MkdirAll(r.scratch, 0o700); err != nil {
		return "", err
	}
	entries, _ := os.ReadDir(r.scratch) // the next call fails for the same cause
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > 2*fetchLimit {
			os.RemoveAll(filepath.Join(r.scratch, entry.Name()))
		}
	}
	return os.MkdirTemp(r.scratch, "")
}

func (r *repository) stopIfTooLarge(ctx context.Context, stop context.CancelCauseFunc, dir string) {
	for sizeOf(dir) <= r.maxFetch {
		select {
		case <-ctx.Done():
			return
		case <-time.After(100 * time.Millisecond):
		}
	}
	stop(errTooLarge)
}

func sizeOf(dir string) (size int64) {
	_ = fs.WalkDir(os.DirFS(dir), ".", func(_ string, entry fs.DirEntry, err error) error { // files come and go while git works
		if err == nil {
			if info, err := entry.Info(); err == nil {
				size += info.Size()
			}
		}
		return nil
	})
	return size
}

// command gives a git that runs no hook and asks nothing.
func (r *repository) command() gitCommand {
	flags, env := r.credentials()
	for _, setting := range []string{
		"core.hooksPath=" + os.DevNull, "gc.auto=0", "maintenance.auto=false",
		// These and GIT_ALLOC_LIMIT keep a small pack from unfolding into a full disk or memory.
		"fetch.unpackLimit=1", "core.bigFileThreshold=16m", "pack.threads=1",
	} {
		flags = append(flags, "-c", setting)
	}
	return gitCommand{
		dir:     string(filepath.Separator), // in no repository, whose settings would count
		flags:   flags,
		env:     append(env, "GIT_TERMINAL_PROMPT=0", "GIT_ALLOC_LIMIT=256m"),
		secrets: r.secrets(),
	}
}

// credentials hands git the URL's user and password through the environment, for that one server.
func (r *repository) credentials() (flags, env []string) {
	if r.User == nil {
		return nil, nil
	}
	const helper = `!f() { if [ "$1" = get ]; then printf 'username=%s\npassword=%s\n' "$NODEMEND_GIT_USER" "$NODEMEND_GIT_PASSWORD"; fi; }; f`
	address, _ := url.Parse(r.URL) // the configuration has checked it
	section := "credential." + address.Scheme + "://" + address.Host
	password, hasPassword := r.User.Password()
	// A user alone is a token, or picks among the site's own credentials.
	first := []string{"--config-env=" + section + ".username=NODEMEND_GIT_USER"}
	if hasPassword {
		first = []string{"-c", "credential.helper="} // the site's helpers would store it
	}
	return append(first, "-c", section+".helper="+helper), []string{"NODEMEND_GIT_USER=" + r.User.Username(), "NODEMEND_GIT_PASSWORD=" + password}
}

// secrets lists the forms in which the URL's credentials could show in a message.
func (r *repository) secrets() []string {
	if r.User == nil {
		return nil
	}
	const shortestToken = 16
	user := r.User.Username()
	password, _ := r.User.Password()
	secrets := []string{base64.StdEncoding.EncodeToString([]byte(user + ":" + password))}
	if password != "" {
		secrets = append(secrets, password)
	}
	if len(user) >= shortestToken {
		secrets = append(secrets, user)
	}
	return secrets
}
