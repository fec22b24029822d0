package config

import (
	"strings"

	"github.com/nodemend/nodemend/internal/lib/yamlfile"
)

// NATSClient is another tool on the embedded server, and what it may do.
type NATSClient struct {
	Password               Secret
	Publish, Watch, Follow bool
}

type natsText struct {
	URL             word `yaml:"url"`
	Listen          word `yaml:"listen"`
	User            word `yaml:"user"`
	PasswordFile    word `yaml:"password_file"`
	CredentialsFile word `yaml:"credentials_file"`
	AgentSecretFile word `yaml:"agent_secret_file"`
	Clients         map[string]yamlfile.At[struct {
		PasswordFile word                `yaml:"password_file"`
		May          yamlfile.At[[]word] `yaml:"may"`
	}] `yaml:"clients"`
	TLS tlsText `yaml:"tls"`
}

func (r *reader) nats(c *Config, t natsText) {
	c.NATSURL = t.URL.Value
	c.NATSListen = r.address("nats.listen", t.Listen)
	c.NATSCredentialsFile = r.path(t.CredentialsFile.Value)
	c.AgentSecret = r.secret(t.AgentSecretFile)
	c.NATSUser, c.NATSPassword = t.User.Value, r.secret(t.PasswordFile)
	files := r.tls("nats.tls", t.TLS)
	c.NATSCertFile = files.CertFile
	c.NATSKeyFile = files.KeyFile
	c.NATSCAFile = files.CAFile
	if c.NATSURL != "" && c.NATSListen != "" {
		r.fail(t.Listen.Line, "nats.listen is for the embedded server, which nats.url turns off")
	}
	for key, w := range map[string]word{"user": t.User, "credentials_file": t.CredentialsFile, "tls.ca_file": t.TLS.CAFile} {
		if w.Value != "" && c.NATSURL == "" {
			r.fail(w.Line, "nats.%s is for the outside servers of nats.url", key)
		}
	}
	switch {
	case (c.NATSUser != "") != c.NATSPassword.Set():
		r.fail(max(t.User.Line, t.PasswordFile.Line), "nats needs both user and password_file")
	case c.NATSUser != "" && (c.NATSCredentialsFile != "" || strings.Contains(c.NATSURL, "@")):
		r.fail(t.User.Line, "nats.user takes the place of credentials_file, and of a user in nats.url; keep one of them")
	}
	if c.AgentSecret.Set() && c.NATSListen == "" {
		r.fail(t.AgentSecretFile.Line, "nats.agent_secret_file is for the embedded server, and needs nats.listen")
	}
	if c.NATSCertFile != "" && c.NATSListen == "" && c.NATSURL == "" {
		r.fail(t.TLS.CertFile.Line, "nats.tls.cert_file needs nats.listen, or nats.url for a client's certificate")
	}
	c.NATSClients = map[string]NATSClient{}
	for name, client := range t.Clients {
		c.NATSClients[name] = r.natsClient(client.Value.PasswordFile, client.Value.May)
		if c.NATSListen == "" || !c.NATSClients[name].Password.Set() {
			r.fail(client.Line, "the client %s needs a password_file, and nats.listen to connect to", name)
		}
	}
}

func (r *reader) natsClient(passwordFile word, rights yamlfile.At[[]word]) NATSClient {
	may := map[string]bool{"publish": !rights.Set(), "watch": !rights.Set()}
	for _, right := range rights.Value {
		may[r.choice("a client's may", right, "publish", "watch", "follow")] = true
	}
	if rights.Set() && len(rights.Value) == 0 {
		r.fail(rights.Line, "a client's may needs one or more of publish, watch and follow")
	}
	return NATSClient{r.secret(passwordFile), may["publish"], may["watch"], may["follow"]}
}

// RevokedAgents is the file that lists the agents whose credential has been revoked. It lies beside their secret.
func (c *Config) RevokedAgents() string {
	if !c.AgentSecret.Set() {
		return ""
	}
	return c.AgentSecret.path + ".revoked"
}
