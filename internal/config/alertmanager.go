package config

import (
	"github.com/nodemend/nodemend/internal/lib/httpurl"
	"github.com/nodemend/nodemend/internal/lib/yamlfile"
)

// Alertmanager is the site's Alertmanager cluster. With no URLs, nodemend only takes its webhooks.
type Alertmanager struct {
	URLs  []string
	Token Secret
	// SendOnly turns off all that needs reading: catching up, silences, and muting the alerts of a reboot.
	SendOnly bool
	// Receiver is nodemend's own. If it is empty, it is learned from the webhooks.
	Receiver string
}

type alertmanagerText struct {
	URLs      []word            `yaml:"url"`
	TokenFile word              `yaml:"token_file"`
	Read      yamlfile.At[bool] `yaml:"read"`
	Receiver  word              `yaml:"receiver"`
}

func (r *reader) alertmanager(t alertmanagerText) Alertmanager {
	a := Alertmanager{Token: r.secret(t.TokenFile), SendOnly: !t.Read.Or(true), Receiver: t.Receiver.Value}
	for _, w := range t.URLs {
		if _, ok := httpurl.Parse(w.Value); !ok {
			r.fail(w.Line, "alertmanager.url must be like http://host:9093")
		}
		a.URLs = append(a.URLs, w.Value)
	}
	return a
}
