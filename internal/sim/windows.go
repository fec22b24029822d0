package sim

import (
	"context"
	"slices"
	"time"

	"github.com/nodemend/nodemend/internal/cluster"
)

func (s scheduler) ReserveWindow(_ context.Context, w cluster.Window) (string, error) {
	return "(simulated) reserve " + w.Name, s.whileAnswering(func() error {
		s.c.setWindows(append(s.c.windowsBut(w.Name), w))
		return nil
	})
}

func (s scheduler) UnreserveWindow(_ context.Context, name string) (string, error) {
	return "(simulated) remove " + name, s.whileAnswering(func() error {
		s.c.setWindows(s.c.windowsBut(name))
		return nil
	})
}

// windowsBut leaves out the one of that name, and those that have ended, as Slurm does by itself.
func (c *Cluster) windowsBut(name string) []cluster.Window {
	return slices.DeleteFunc(slices.Clone(c.windows), func(w cluster.Window) bool { return w.Name == name || !w.End.After(c.now) })
}

func (c *Cluster) setWindows(windows []cluster.Window) {
	before := c.windows
	c.windows = windows
	c.noteUnsaved(func() { c.windows = before })
}

// Windows lists the reservations for maintenance that Slurm has.
func (c *Cluster) Windows() []cluster.Window {
	defer c.enter()()
	return c.windowsBut("")
}

func (c *Cluster) windowNames() (names []string) {
	for _, w := range c.windowsBut("") {
		names = append(names, w.Name)
	}
	return names
}

// meetsWindow reports whether a job of that length, started now, would run into the node's maintenance.
func (c *Cluster) meetsWindow(n *node, length time.Duration) bool {
	return slices.ContainsFunc(c.windows, func(w cluster.Window) bool {
		return w.End.After(c.now) && w.Start.Sub(c.now) < length && slices.Contains(w.Nodes, n.name)
	})
}
