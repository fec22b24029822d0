package store

import (
	"errors"
	"fmt"
	"regexp"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/nodemend/nodemend/bus"
)

const (
	// storeAccount is part of the streams' path on disk.
	storeAccount = "NODEMEND"
	// storeUser has a dot, which no tool's name can.
	storeUser = "nodemend.store"
	// agentsAccount has no JetStream and imports nothing: agents reach only the store's second user, there.
	agentsAccount = "AGENTS"
	agentsUser    = "nodemend.agents"
)

var toolName = regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)

// addAccounts gives the store an account, and each tool one of its own. Permissions alone would not do:
// the server sends an ack to whatever reply subject a publisher names, a stream's or another's inbox too.
func addAccounts(config *server.Options, storePassword string, clients map[string]string) error {
	// Only the configuration syntax can enable JetStream on an account before the server starts.
	if err := config.ProcessConfigString("accounts: {" + storeAccount + ": {jetstream: enabled}}"); err != nil {
		return fmt.Errorf("configure the store's NATS account: %w", err)
	}
	home := config.Accounts[0]
	agents := server.NewAccount(agentsAccount)
	config.Accounts = append(config.Accounts, agents)
	config.Users = []*server.User{
		{Username: storeUser, Password: storePassword, Account: home},
		{Username: agentsUser, Password: storePassword, Account: agents},
	}
	err := errors.Join(home.AddServiceExport(bus.SubjectExternal+">", nil), home.AddStreamExport(bus.SubjectIncident+">", nil))
	if err != nil {
		return fmt.Errorf("export the store's NATS subjects: %w", err)
	}
	for name, password := range clients {
		user, err := toolUser(home, name, password)
		if err != nil {
			return fmt.Errorf("NATS client %q: %w", name, err)
		}
		config.Accounts = append(config.Accounts, user.Account)
		config.Users = append(config.Users, user)
	}
	return nil
}

func toolUser(home *server.Account, name, password string) (*server.User, error) {
	if !toolName.MatchString(name) {
		return nil, errors.New("a name is 1 to 64 letters, digits, dashes and underscores")
	}
	if password == "" {
		return nil, errors.New("its password is empty")
	}
	own, incidents := bus.SubjectExternal+name, bus.SubjectIncident+">"
	account := server.NewAccount("TOOL_" + name)
	err := errors.Join(
		account.AddServiceImport(home, own, own),
		account.AddServiceImport(home, own+".>", own+".>"),
		account.AddStreamImport(home, incidents, ""),
	)
	return &server.User{Username: name, Password: password, Account: account, Permissions: &server.Permissions{
		Publish:   &server.SubjectPermission{Allow: []string{own, own + ".>"}},
		Subscribe: &server.SubjectPermission{Allow: []string{incidents, nats.InboxPrefix + name + ".>"}},
	}}, err
}
