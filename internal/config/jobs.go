package config

import "github.com/nodemend/nodemend/internal/lib/yamlfile"

type jobsText struct {
	Notify word `yaml:"notify"`
}

func (r *reader) jobs(c *Config, t jobsText) {
	c.NotifyOwner = t.Notify.Value
	if _, known := c.Commands[c.NotifyOwner]; c.NotifyOwner != "" && !known {
		r.fail(t.Notify.Line, "jobs.notify is %q, which is not a name under commands%s", c.NotifyOwner, yamlfile.SuggestKey(c.NotifyOwner, c.Commands))
	}
}
