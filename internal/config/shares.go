package config

import (
	"maps"
	"slices"
	"strings"

	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/lib/yamlfile"
	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/internal/step/provider"
)

// sharesText is the section providers, which says which nodes each provider has.
type sharesText = yamlfile.At[map[string]yamlfile.At[shareText]]

type shareText struct {
	Partitions []word `yaml:"partitions"`
	Nodes      []word `yaml:"nodes"`
}

// shares is nil if the file does not share the cluster out.
func (r *reader) shares(c *Config, t sharesText) map[string]provider.Share {
	if len(t.Value) == 0 {
		return nil
	}
	// What each name still needs.
	lacks := map[string]string{step.Replace: "commands.replace"}
	if _, has := c.Commands[step.Replace]; has {
		lacks[step.Replace] = ""
	}
	for _, kind := range provider.Kinds() {
		lacks[kind.Name] = kind.Needs
	}
	for _, p := range c.Providers {
		lacks[p.Name] = ""
		if _, has := t.Value[p.Name]; !has {
			r.fail(t.Line, "providers must also say which nodes %s has, since its section turns it on", p.Name)
		}
	}
	shares := map[string]provider.Share{}
	for _, name := range slices.Sorted(maps.Keys(t.Value)) {
		text := t.Value[name]
		line := max(text.Line, t.Line)
		if need, known := lacks[name]; !known {
			r.fail(line, "providers cannot have %q%s", name, yamlfile.SuggestKey(name, lacks))
		} else if need != "" {
			r.fail(line, "providers.%s needs %s", name, need)
		} else if len(text.Value.Nodes)+len(text.Value.Partitions) == 0 {
			r.fail(line, "providers.%s needs partitions or nodes", name)
		}
		shares[name] = r.share("providers."+name, text.Value)
	}
	return shares
}

func (r *reader) share(key string, t shareText) provider.Share {
	share := provider.Share{Nodes: map[string]bool{}}
	for _, partition := range t.Partitions {
		if partition.Value == "" || strings.ContainsAny(partition.Value, ", *") {
			r.fail(partition.Line, "%s.partitions: %.80q is not the name of one partition; write several as [a, b]", key, partition.Value)
		}
		share.Partitions = append(share.Partitions, partition.Value)
	}
	for _, hostlist := range t.Nodes {
		names, err := cluster.Expand(hostlist.Value)
		if err != nil {
			r.fail(hostlist.Line, "%s.nodes: %v", key, err)
		}
		for _, name := range names {
			share.Nodes[name] = true
		}
	}
	return share
}
