package server

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"github.com/nodemend/nodemend/internal/config"
	"github.com/nodemend/nodemend/internal/controller"
	"github.com/nodemend/nodemend/internal/policy/source"
	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/policies"
	"github.com/nodemend/nodemend/rules"
)

// Builtin stands for the embedded policy where a folder is expected.
const Builtin = "builtin"

// PolicyFiles opens a policy folder. Empty means the embedded set.
func PolicyFiles(dir string, c *config.Config) (fs.FS, rules.Options) {
	if dir == "" {
		return policies.FS, rules.Options{Dir: Builtin, Commands: c.PolicyCommands()}
	}
	return os.DirFS(dir), rules.Options{Dir: dir, Commands: c.PolicyCommands()}
}

// SitePolicy loads the configured policy for a command that runs beside the server. From git, that is
// the revision which the server has stored.
func SitePolicy(c *config.Config) (*rules.Policy, error) {
	if c.PolicyGit == nil {
		return rules.Load(PolicyFiles(c.PolicyDir, c))
	}
	policy, err := source.New(c, zerolog.Nop()).LastGood()
	if policy == nil && err == nil {
		err = errors.New("the policy comes from git, and nodemend serve has stored no revision of it in data_dir yet")
	}
	return policy, err
}

// livePolicy carries revisions from their source to the controller, which takes one at a time. A standby
// follows the source too, so that it has the latest when its turn comes.
type livePolicy struct {
	source     *source.Source // nil for the embedded set
	looking    sync.Mutex
	latest     atomic.Pointer[source.State]
	controller atomic.Pointer[controller.Controller]
}

func startPolicy(ctx context.Context, c *config.Config, log zerolog.Logger) (_ *livePolicy, err error) {
	p, first := &livePolicy{}, source.State{}
	if c.PolicyDir == "" && c.PolicyGit == nil {
		first.Policy, err = rules.Load(PolicyFiles("", c))
	} else {
		p.source = source.New(c, log)
		first, err = p.source.Start(ctx)
	}
	p.latest.Store(&first)
	return p, err
}

func (p *livePolicy) checks() *step.Checks { return p.latest.Load().Policy.Checks() }

// keep is called once this nodemend has the store, and so may write to data_dir.
func (p *livePolicy) keep() {
	if p.source != nil {
		p.source.Keep()
	}
}

// attach takes nil at the end of a term.
func (p *livePolicy) attach(c *controller.Controller) {
	p.controller.Store(c)
	if p.source != nil && c != nil {
		state := p.latest.Load()
		c.SetPolicySource(p.source.Name, state.Unverified)
		c.SetPolicyError(state.Err)
	}
}

func (p *livePolicy) reload(ctx context.Context) (*rules.Policy, error) {
	if p.source == nil {
		return p.latest.Load().Policy, nil
	}
	return p.look(ctx, p.source.Reload)
}

// pending reports whether an edit of the folder is on its way to a controller that runs the revision live.
func (p *livePolicy) pending(live string) bool {
	state := p.latest.Load()
	return p.source != nil && (p.source.Edited(*state) || (state.Err == nil && state.Policy.Revision != live))
}

func (p *livePolicy) follow(ctx context.Context) {
	poll := func() (*rules.Policy, error) { return p.look(ctx, p.source.Poll) }
	for p.source != nil {
		select {
		case <-ctx.Done():
			return
		case <-time.After(p.source.Interval):
		}
		if c := p.controller.Load(); c != nil {
			c.FollowPolicy(ctx, poll)
		} else {
			_, _ = poll() // status shows a failure once this nodemend acts
		}
	}
}

func (p *livePolicy) look(ctx context.Context, how func(context.Context) source.State) (*rules.Policy, error) {
	p.looking.Lock()
	defer p.looking.Unlock()
	state := how(ctx)
	p.latest.Store(&state)
	if c := p.controller.Load(); c != nil {
		c.SetPolicySource(p.source.Name, state.Unverified)
	}
	return state.Policy, state.Err
}
