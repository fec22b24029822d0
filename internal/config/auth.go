package config

import (
	"cmp"

	"golang.org/x/net/http/httpguts"
)

// Proxy is a login proxy in front of nodemend. It is off unless Secret is set.
type Proxy struct {
	// Header has the person's name.
	Header string
	Secret Secret
	// Operators are names, or "*" for all. Everyone else is a reader.
	Operators []string
}

type authText struct {
	WebhookTokenFile  word `yaml:"webhook_token_file"`
	OperatorTokenFile word `yaml:"operator_token_file"`
	Proxy             struct {
		Header     word     `yaml:"header"`
		SecretFile word     `yaml:"secret_file"`
		Operators  []string `yaml:"operators"`
	} `yaml:"proxy"`
}

func (r *reader) proxy(t authText) Proxy {
	text := t.Proxy
	p := Proxy{Header: cmp.Or(text.Header.Value, "X-Forwarded-User"), Secret: r.secret(text.SecretFile), Operators: text.Operators}
	switch {
	case !p.Secret.Set() && (text.Header.Set() || len(text.Operators) > 0):
		r.fail(text.Header.Line, "auth.proxy needs secret_file, or anyone who can connect could send its header")
	case p.Secret.Set() && t.OperatorTokenFile.Value == "":
		r.fail(text.SecretFile.Line, "auth.proxy needs auth.operator_token_file, or anyone who can connect could go round the proxy")
	case !httpguts.ValidHeaderFieldName(p.Header):
		r.fail(text.Header.Line, "auth.proxy.header must be a header's name such as X-Forwarded-User, not %q", p.Header)
	}
	return p
}
