package cluster

import (
	"net"
	"net/netip"
	"strings"

	"github.com/nodemend/nodemend/bus"
)

// DefaultNodeLabels are the labels that exporters name a node with, in the order they are tried.
func DefaultNodeLabels() []string {
	return []string{"node", "Hostname", "hostname", "nodename", "instance"}
}

// Index finds the node that a label means.
type Index struct {
	// tiers go from the surest spelling to the loosest. A spelling that nodes share maps to "".
	tiers [4]map[string]string
}

const (
	byName = iota
	byFoldedName
	byHostOrAddress
	byShortName
)

// NewIndex indexes nodes by name, host name, address and pod.
func NewIndex(nodes []Node) Index {
	var x Index
	for i := range x.tiers {
		x.tiers[i] = map[string]string{}
	}
	add := func(tier int, spelling, name string) {
		if other, taken := x.tiers[tier][spelling]; taken && other != name {
			name = ""
		}
		x.tiers[tier][spelling] = name
	}
	for _, n := range nodes {
		if !ValidName(n.Name) {
			continue
		}
		add(byName, n.Name, n.Name)
		add(byFoldedName, strings.ToLower(n.Name), n.Name)
		for _, spelling := range n.spellings() {
			if spelling != "" {
				add(byHostOrAddress, strings.ToLower(spelling), n.Name)
				add(byShortName, ShortName(spelling), n.Name)
			}
		}
	}
	return x
}

// Resolve returns Slurm's name for the event's node, or "". An event that names its node is taken
// at its word; otherwise the first of the labels that means exactly one node decides.
func (x Index) Resolve(event bus.Event, labels []string) string {
	if event.Node != "" {
		return x.Find(event.Node)
	}
	for _, label := range labels {
		if name := x.Find(event.Labels[label]); name != "" {
			return name
		}
	}
	return ""
}

// Find returns the one node that value means, whatever its letter case, domain or port, or "".
func (x Index) Find(value string) string {
	if name, exact := x.tiers[byName][value]; exact {
		return name
	}
	host := WithoutPort(value)
	if _, err := netip.ParseAddr(host); err != nil && !ValidName(host) {
		return ""
	}
	folded := strings.ToLower(strings.TrimSuffix(host, "."))
	for tier, spelling := range [...]string{host, folded, folded, ShortName(host)} {
		if name, found := x.tiers[tier][spelling]; found {
			return name
		}
	}
	return ""
}

// WithoutPort cuts a numeric port from host:port.
func WithoutPort(value string) string {
	if host, port, err := net.SplitHostPort(value); err == nil && port != "" && strings.Trim(port, "0123456789") == "" {
		return host
	}
	return value
}

// ShortName returns a host name in lower case and without its domain. An address stays whole.
func ShortName(host string) string {
	if _, err := netip.ParseAddr(host); err != nil {
		host, _, _ = strings.Cut(host, ".")
	}
	return strings.ToLower(host)
}
