package store

import (
	"crypto/subtle"
	"slices"
	"strings"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/agent/wire"
)

// logins lets in the users that the configuration lists, and any agent whose password fits its node.
type logins struct {
	server      *server.Server
	listed      []*server.User
	agentSecret string
}

// Check implements [server.Authentication].
func (l *logins) Check(client server.ClientAuthentication) bool {
	given := client.GetOpts()
	user, account := l.find(given.Username)
	if account == "" || subtle.ConstantTimeCompare([]byte(given.Password), []byte(user.Password)) != 1 {
		return false
	}
	// The server works with copies of the accounts that it was given.
	var err error
	if user.Account, err = l.server.LookupAccount(account); err == nil {
		client.RegisterUser(&user)
	}
	return err == nil
}

// find gives no account for a name that is unknown.
func (l *logins) find(name string) (user server.User, account string) {
	if i := slices.IndexFunc(l.listed, func(u *server.User) bool { return u.Username == name }); i >= 0 {
		return *l.listed[i], l.listed[i].Account.Name
	}
	node, isAgent := strings.CutPrefix(name, wire.UserPrefix)
	if !isAgent || l.agentSecret == "" || !wire.ValidNode(node) {
		return server.User{}, ""
	}
	return server.User{Username: name, Password: wire.Password(l.agentSecret, node), Permissions: &server.Permissions{
		Publish:   &server.SubjectPermission{Allow: []string{bus.SubjectAgent + node, wire.SubjectHeartbeat + node, wire.AnswerSubject("*", node)}},
		Subscribe: &server.SubjectPermission{Allow: []string{wire.SubjectCall + node, wire.InboxSubject("*", node)}},
	}}, agentsAccount
}
