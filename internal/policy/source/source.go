// Package source follows a policy in a folder or a git repository. It hands on a revision only
// once that has passed its checks and its own tests, and keeps the last good one on disk.
package source

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/rs/zerolog"

	"github.com/nodemend/nodemend/internal/config"
	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/rules"
)

const (
	// startPatience is how long a start waits for a new revision when there is a last good one to run.
	startPatience = 10 * time.Second
	// retryAfter is when a revision whose checks did not finish gets another try.
	retryAfter = 10 * time.Minute
)

// origin is where revisions come from.
type origin interface {
	// now returns what is there.
	now(ctx context.Context) (*snapshot, error)
	// poll returns neither files nor an error while it is too early to say.
	poll(ctx context.Context) (*snapshot, error)
}

// State is the policy to run, and what an operator should know of it.
type State struct {
	Policy *rules.Policy
	// Err is why Policy is not what the folder or the repository holds now.
	Err error
	// Unverified is why Policy has not passed its checks and tests, and runs for want of a good one.
	Unverified error

	// judged is the latest revision that was taken up or refused.
	judged *snapshot
}

// Source is one folder or repository. Only one of its methods may run at a time, except for Edited.
type Source struct {
	// Name describes it, and holds no credentials.
	Name string
	// Interval is the time between two calls of Poll.
	Interval time.Duration

	origin      origin
	key, file   string
	options     rules.Options
	verifyLimit time.Duration
	log         zerolog.Logger

	state State
	// running is the files of state.Policy, good the last that passed, and kept those on disk.
	running, good, kept *snapshot
	refused             refusal
	keepErr             string
}

// refusal spares a revision that has failed from being checked at every poll.
type refusal struct {
	files *snapshot
	err   error
	at    time.Time
}

// New prepares the source that the configuration names, which must name one.
func New(c *config.Config, log zerolog.Logger) *Source {
	dir := filepath.Join(c.DataDir, "policy")
	s := &Source{
		Name: c.PolicyDir, Interval: folderInterval, origin: &folder{dir: c.PolicyDir}, key: c.PolicyDir,
		file: filepath.Join(dir, "last-good.json"), verifyLimit: verifyLimit, log: log,
		options: rules.Options{Dir: c.PolicyDir, Commands: c.PolicyCommands()},
	}
	if git := c.PolicyGit; git != nil {
		s.origin = &repository{PolicyGit: *git, scratch: filepath.Join(dir, "fetching"), maxFetch: maxFetchBytes}
		s.Name = git.URL + ", ref " + git.Ref
		s.Interval = git.Interval
		s.options.Dir = git.Folder
		s.key = git.URL + " " + git.Folder // with no ref, so that a move to a bad tag leaves the last good one
		if git.Folder != "" {
			s.Name += ", folder " + git.Folder
		}
	}
	return s
}

// Start finds the policy to start with. It fails only if there is none, and stores nothing.
func (s *Source) Start(ctx context.Context) (State, error) {
	if policy, err := s.LastGood(); err != nil {
		s.log.Warn().Err(err).Msg("the stored last good policy cannot be used")
	} else if policy != nil {
		s.state.Policy, s.running, s.good = policy, s.kept, s.kept
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, startPatience)
		defer cancel()
	}
	files, err := s.origin.now(ctx)
	s.consider(ctx, files, err, true)
	switch {
	case s.state.Policy != nil:
		return s.state, nil
	case s.fromGit():
		return State{}, fmt.Errorf("there is no last good policy to start with, and %w", s.state.Err)
	}
	return State{}, s.state.Err
}

// LastGood loads the stored revision. It is nil if there is none.
func (s *Source) LastGood() (*rules.Policy, error) {
	files, err := readStored(s.file, s.key)
	if files == nil {
		return nil, err
	}
	policy, err := s.load(files)
	if err == nil {
		s.kept = files
	}
	return policy, err
}

// Reload looks at once, as a person has asked, and checks again what has failed before.
func (s *Source) Reload(ctx context.Context) State {
	s.refused = refusal{}
	files, err := s.origin.now(ctx)
	s.consider(ctx, files, err, true)
	s.Keep()
	return s.state
}

// Poll looks for a change.
func (s *Source) Poll(ctx context.Context) State {
	if files, err := s.origin.poll(ctx); files != nil || err != nil {
		s.consider(ctx, files, err, false)
	}
	s.Keep()
	return s.state
}

// Edited reports whether the folder has changed since the state was made, so that the change is neither live nor refused yet.
func (s *Source) Edited(since State) bool {
	f, isFolder := s.origin.(*folder)
	if !isFolder {
		return false
	}
	files, err := readFolder(f.dir)
	return err == nil && !files.same(since.judged)
}

// Keep stores the last good revision, unless it is stored. If that fails, the revision still runs.
func (s *Source) Keep() {
	if s.good == nil || s.good == s.kept {
		return
	}
	if err := writeStored(s.file, s.key, s.good); err == nil {
		s.kept, s.keepErr = s.good, ""
	} else if err.Error() != s.keepErr {
		s.keepErr = err.Error()
		s.log.Error().Err(err).Msg("the last good policy cannot be stored, so a restart cannot fall back on it")
	}
}

func (s *Source) fromGit() bool {
	_, git := s.origin.(*repository)
	return git
}

// consider takes up the files if they are good. Asked is set for a start or a reload.
func (s *Source) consider(ctx context.Context, files *snapshot, err error, asked bool) {
	if err == nil {
		err = s.take(ctx, files)
	}
	switch {
	case err == nil:
	case errors.Is(ctx.Err(), context.Canceled):
		s.state.Err = ctx.Err()
	case ctx.Err() != nil && files != nil:
		s.state.Err = errors.New("a new revision is still being checked")
	case s.good == nil && files.same(s.running):
		s.state.Err, s.state.Unverified = nil, err
	case s.good == nil && asked && !s.fromGit() && !errors.Is(err, errChanging):
		s.takeUnverified(files, err)
	case s.good == nil && !s.fromGit() && errors.As(err, new(onlyLoadsError)):
		s.state.Err = fmt.Errorf("the folder has changed and still fails its checks or tests; a reload (SIGHUP or POST /-/reload) runs it anyway:\n%w", err)
	default:
		s.state.Err = errors.New(text.Excerpt(err.Error(), maxFindingsText))
	}
	if ctx.Err() == nil {
		s.state.judged = files
	}
}

func (s *Source) take(ctx context.Context, files *snapshot) error {
	if files.same(s.good) {
		s.state.Err = nil
		return nil
	}
	untested, err := s.verdict(ctx, files)
	var policy *rules.Policy
	if err == nil {
		policy, err = s.load(files)
	}
	if err != nil && files.Commit != "" {
		return fmt.Errorf("commit %s is refused:\n%w", shortCommit(files.Commit), err)
	} else if err != nil {
		return err
	}
	if untested {
		s.log.Warn().Str("revision", policy.Revision).Msg("the policy goes live untested: it has no scenario in tests/")
	}
	s.state, s.running, s.good = State{Policy: policy}, files, files
	return nil
}

func (s *Source) verdict(ctx context.Context, files *snapshot) (untested bool, err error) {
	last := s.refused
	switch {
	case files.sameFiles(s.good):
		return false, nil
	case files.sameFiles(last.files) && (!errors.Is(last.err, errNoVerdict) || time.Since(last.at) < retryAfter):
		return false, last.err
	}
	untested, err = verify(ctx, files, s.options, s.verifyLimit)
	if err != nil && ctx.Err() == nil {
		s.refused = refusal{files, err, time.Now()}
	}
	return untested, err
}

// takeUnverified runs a folder that only loads, since there is no better one, and since releases that
// did not check a policy ran it. Files is nil for a folder that could not be copied whole.
func (s *Source) takeUnverified(files *snapshot, why error) {
	content := os.DirFS(s.options.Dir)
	if files != nil {
		content = files.fs()
	}
	policy, err := rules.Load(content, s.options)
	if err != nil {
		s.state.Err = err
		return
	}
	s.state, s.running = State{Policy: policy, Unverified: why}, files
}

func (s *Source) load(files *snapshot) (*rules.Policy, error) {
	policy, err := rules.Load(files.fs(), s.options)
	if err == nil && files.Commit != "" {
		policy.Revision += "@" + shortCommit(files.Commit)
	}
	return policy, err
}
