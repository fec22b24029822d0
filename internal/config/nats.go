package config

import "github.com/nodemend/nodemend/internal/yamlfile"

type natsText struct {
	URL             word `yaml:"url"`
	Listen          word `yaml:"listen"`
	CredentialsFile word `yaml:"credentials_file"`
	AgentSecretFile word `yaml:"agent_secret_file"`
	Clients         map[string]yamlfile.At[struct {
		PasswordFile word `yaml:"password_file"`
	}] `yaml:"clients"`
	TLS struct {
		CertFile word `yaml:"cert_file"`
		KeyFile  word `yaml:"key_file"`
		CAFile   word `yaml:"ca_file"`
	} `yaml:"tls"`
}

func (r *reader) nats(c *Config, t natsText) {
	c.NATSURL, c.NATSListen = t.URL.Value, r.address("nats.listen", t.Listen)
	c.NATSCredentialsFile, c.AgentSecret = r.path(t.CredentialsFile.Value), r.secret(t.AgentSecretFile)
	c.NATSCertFile, c.NATSKeyFile, c.NATSCAFile = r.path(t.TLS.CertFile.Value), r.path(t.TLS.KeyFile.Value), r.path(t.TLS.CAFile.Value)
	if c.NATSURL != "" && c.NATSListen != "" {
		r.fail(t.Listen.Line, "nats.listen is for the embedded server, which nats.url turns off")
	}
	for key, w := range map[string]word{"credentials_file": t.CredentialsFile, "tls.ca_file": t.TLS.CAFile} {
		if w.Value != "" && c.NATSURL == "" {
			r.fail(w.Line, "nats.%s is for the outside servers of nats.url", key)
		}
	}
	for key, w := range map[string]word{"agent_secret_file": t.AgentSecretFile, "tls.cert_file": t.TLS.CertFile} {
		if w.Value != "" && c.NATSListen == "" {
			r.fail(w.Line, "nats.%s is for the embedded server, and needs nats.listen", key)
		}
	}
	if (c.NATSCertFile == "") != (c.NATSKeyFile == "") {
		r.fail(max(t.TLS.CertFile.Line, t.TLS.KeyFile.Line), "nats.tls needs both cert_file and key_file")
	}
	c.NATSClients = map[string]Secret{}
	for name, client := range t.Clients {
		c.NATSClients[name] = r.secret(client.Value.PasswordFile)
		if c.NATSListen == "" || !c.NATSClients[name].Set() {
			r.fail(client.Line, "the client %s needs a password_file, and nats.listen to connect to", name)
		}
	}
}
