package natsd

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/rs/zerolog"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/agent/wire"
	"github.com/nodemend/nodemend/internal/lib/secret"
	"github.com/nodemend/nodemend/internal/lib/throttle"
)

// revokeEvery is how soon a connection ends once its password has left its file.
const revokeEvery = 5 * time.Second

// TokenCheck returns nil if the token is that of the node's agent. It must return within a few seconds.
type TokenCheck func(ctx context.Context, node, token string) error

// logins lets in the users that the configuration lists, and any agent whose password or token matches its node.
type logins struct {
	server *server.Server
	listed []*server.User
	// secrets is by user, and has the agents' under their prefix.
	secrets map[string]secret.Source
	// revoked is the path of the file of [wire.Revocations].
	revoked string
	tokens  TokenCheck
	log     zerolog.Logger
	// refusals is sampled, since a refused agent tries again every few seconds.
	refusals zerolog.Logger

	failures *throttle.Logins

	// publishers are the tools that may publish. counted has what each connection of theirs had sent at the last look.
	publishers []string
	toolRates  *throttle.Senders
	counted    map[uint64]int64

	mu        sync.Mutex
	admitted  map[uint64]login
	shutOutAt map[string]time.Time
}

// login is what let a connection in: a key of secrets, and one of its values. An agent's also has its node,
// and how often that node's credential had been revoked.
type login struct {
	source, value string
	node          string
	revocations   int
}

func newLogins(listed []*server.User, storePassword string, opts Options) *logins {
	own := secret.Fixed(storePassword)
	l := &logins{
		listed:    listed,
		secrets:   map[string]secret.Source{storeUser: own, agentsUser: own},
		revoked:   opts.RevokedAgents,
		tokens:    opts.AgentTokens,
		log:       opts.Log,
		refusals:  opts.Log.Sample(&zerolog.BurstSampler{Burst: 5, Period: time.Minute}),
		failures:  throttle.NewLogins(),
		toolRates: throttle.New(toolMessagesPerSecond, toolBurst),
		admitted:  map[uint64]login{},
		shutOutAt: map[string]time.Time{},
	}
	for name, client := range opts.Clients {
		l.secrets[name] = client.Passwords
		if client.Publish {
			l.publishers = append(l.publishers, name)
		}
	}
	if opts.AgentSecrets != nil {
		l.secrets[wire.UserPrefix] = validAgentSecrets(opts.AgentSecrets)
	}
	return l
}

func validAgentSecrets(read secret.Source) secret.Source {
	return func() ([]string, error) {
		secrets, err := read()
		for _, value := range secrets {
			if err := wire.CheckSecret(value); err != nil {
				return nil, err
			}
		}
		return secrets, err
	}
}

// Check implements [server.Authentication].
func (l *logins) Check(client server.ClientAuthentication) bool {
	from := throttle.Host(fmt.Sprint(client.RemoteAddress()))
	switch {
	case l.failures.ShutOut(from) || l.isShutOut(client.GetOpts().Username):
		return false
	case !l.admit(client):
		l.failures.Fail(from)
		return false
	}
	l.failures.Succeed(from)
	return true
}

func (l *logins) admit(client server.ClientAuthentication) bool {
	given := client.GetOpts()
	user, account, source := l.find(given.Username)
	admitted, hasPassword := l.matchPassword(source, user.Username, given.Password)
	if !hasPassword && (source != wire.UserPrefix || !l.acceptsToken(user.Username, given.Password)) {
		return false
	}
	// The server works with copies of the accounts that it was given.
	var err error
	if user.Account, err = l.server.LookupAccount(account); err != nil {
		return false
	}
	client.RegisterUser(&user)
	if hasPassword {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.admitted[client.GetID()] = admitted
	}
	return true
}

// matchPassword gives what lets the user in.
func (l *logins) matchPassword(source, user, given string) (_ login, found bool) {
	if l.secrets[source] == nil {
		return login{}, false
	}
	values, err := l.secrets[source]()
	node, isAgent := strings.CutPrefix(user, wire.UserPrefix)
	var revocations wire.Revocations
	if isAgent && err == nil {
		revocations, err = wire.ReadRevocations(l.revoked)
	}
	if err != nil {
		l.refusals.Error().Err(err).Str("user", user).Msg("a NATS login is refused, since its secret cannot be read")
		return login{}, false
	}
	for _, value := range values {
		password, by := value, login{source: source, value: value}
		if isAgent {
			password = revocations.Password(value, node)
			by.node = node
			by.revocations = revocations[node]
		}
		if secret.Equal(given, password) {
			return by, true
		}
	}
	return login{}, false
}

func (l *logins) acceptsToken(user, token string) bool {
	if l.tokens == nil {
		return false
	}
	err := l.tokens(context.Background(), strings.TrimPrefix(user, wire.UserPrefix), token)
	if err != nil {
		l.refusals.Warn().Err(err).Str("user", user).Msg("an agent's login is refused")
	}
	return err == nil
}

// find gives no source for a name that is unknown.
func (l *logins) find(name string) (user server.User, account, source string) {
	if i := slices.IndexFunc(l.listed, func(u *server.User) bool { return u.Username == name }); i >= 0 {
		return *l.listed[i], l.listed[i].Account.Name, name
	}
	node, isAgent := strings.CutPrefix(name, wire.UserPrefix)
	if !isAgent || !wire.ValidNode(node) {
		return server.User{}, "", ""
	}
	return server.User{Username: name, Permissions: &server.Permissions{
		Publish:   &server.SubjectPermission{Allow: []string{bus.SubjectAgent + node, wire.SubjectHeartbeat + node, wire.AnswerSubject("*", node)}},
		Subscribe: &server.SubjectPermission{Allow: []string{wire.SubjectCall + node, wire.InboxSubject("*", node)}},
	}}, agentsAccount, wire.UserPrefix
}

// keepWatch ends the connections that have lost their secret, and those of tools that flood.
func (l *logins) keepWatch(ctx context.Context) {
	tick := time.Tick(revokeEvery)
	for {
		select {
		case <-tick:
			l.revoke()
			l.stopFloods()
		case <-ctx.Done():
			return
		}
	}
}

// revoke ends the connections whose secret is gone, or whose credential is revoked. A file that cannot be read ends none.
func (l *logins) revoke() {
	l.mu.Lock()
	admitted := maps.Clone(l.admitted)
	l.mu.Unlock()
	revocations, _ := wire.ReadRevocations(l.revoked)
	withdrawn := map[login]bool{}
	for id, by := range admitted {
		value := login{source: by.source, value: by.value}
		if _, checked := withdrawn[value]; !checked {
			values, err := l.secrets[by.source]()
			withdrawn[value] = err == nil && !slices.Contains(values, by.value)
		}
		if withdrawn[value] || revocations[by.node] > by.revocations {
			_ = l.server.DisconnectClientByID(id) // it fails for one that has left
		} else if l.server.GetClient(id) != nil {
			continue
		}
		l.mu.Lock()
		delete(l.admitted, id)
		l.mu.Unlock()
	}
}
