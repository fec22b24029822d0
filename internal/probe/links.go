package probe

import (
	"slices"
	"strings"

	"github.com/nodemend/nodemend/internal/text"
)

// NoCounter is the drops of a port whose counter cannot be read, as on some virtual functions.
const NoCounter = -1

// Link is one InfiniBand port at one moment, for the agent's watch.
type Link struct {
	// Unreadable means that nothing else here can be trusted.
	Unreadable bool
	// Up is set when the link is active and its IP interfaces are up.
	Up     bool
	States string
	// Drops counts how often the link has gone down.
	Drops int
}

// LinkFiles returns the patterns of the files that Links needs.
func LinkFiles() []string { return slices.Clone(ibFiles) }

// Links gives the ports by name: the device's, with ":2" added for a second port.
func Links(files map[string]string) map[string]Link {
	links := map[string]Link{}
	for _, p := range parseEachPort(files) {
		states := []string{p.state, p.physState}
		for _, i := range p.interfaces {
			if i.operstate != "up" {
				states = append(states, i.name+" "+i.operstate)
			}
		}
		links[strings.TrimSuffix(p.device+":"+p.number, ":1")] = Link{
			Unreadable: p.unreadable != nil, Up: p.active() && len(p.downInterfaces()) == 0,
			States: text.Line(strings.Join(states, ", "), 200), Drops: p.drops,
		}
	}
	return links
}
