package server

import (
	"errors"

	"github.com/rs/zerolog"

	"github.com/nodemend/nodemend/internal/config"
	"github.com/nodemend/nodemend/internal/store"
	"github.com/nodemend/nodemend/internal/store/natsd"
)

// StoreOptions says where the store is, with its secrets read.
func StoreOptions(c *config.Config, log zerolog.Logger) (store.Options, error) {
	options := store.Options{
		DataDir: c.DataDir, URL: c.NATSURL, CredentialsFile: c.NATSCredentialsFile, Listen: c.NATSListen,
		CAFile: c.NATSCAFile, CertFile: c.NATSCertFile, KeyFile: c.NATSKeyFile, RackLabel: c.RackLabel,
		User: c.NATSUser, Password: c.NATSPassword.Read, AgentSecrets: c.AgentSecret.Source(), Clients: map[string]natsd.Client{}, Log: log,
		RevokedAgents: c.RevokedAgents(),
	}
	_, secretErr := c.AgentSecret.Accepted()
	tokens, err := agentTokens(c)
	options.AgentTokens = tokens
	err = errors.Join(err, secretErr)
	for name, client := range c.NATSClients {
		options.Clients[name] = natsd.Client{Passwords: client.Password.Source(), Publish: client.Publish, Watch: client.Watch, Follow: client.Follow}
		_, unreadable := client.Password.Accepted()
		err = errors.Join(err, unreadable)
	}
	return options, err
}
