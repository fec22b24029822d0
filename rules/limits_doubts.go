package rules

import (
	"fmt"
	"strings"
	"time"

	"github.com/nodemend/nodemend/internal/lib/yamlfile"
)

// shortestRebootWindow is about what one reboot and its checks take.
const shortestRebootWindow = 10 * time.Minute

// doubter finds the limits that load, and make no sense. What holds everything back is only a note:
// it may be a brake, which must go live at once.
type doubter struct {
	file   *yamlfile.Layers
	doubts yamlfile.Findings
}

func (d *doubter) add(note bool, path []string, format string, args ...any) {
	place := d.file.Find(path...)
	d.doubts = append(d.doubts, yamlfile.Finding{
		File: d.file.Upper.Name, Line: place.Line, Column: place.Column, Note: note,
		Message: strings.Join(path, ".") + " " + fmt.Sprintf(format, args...),
	})
}

func (t limitsText) doubts(f *yamlfile.Layers) yamlfile.Findings {
	d := &doubter{file: f}
	d.ceiling("out_of_service", t.OutOfService.Max, t.OutOfService.AtLeast, "drain")
	d.ceiling("drain", t.Drain.Max, t.Drain.AtLeast, "drain of a node in service")
	d.ceiling("replace", t.Replace.Max, t.Replace.AtLeast, "report")
	d.ceiling("planned", t.Planned.Max, t.Planned.AtLeast, "order for a healthy node")
	d.ceiling("borrow", t.Borrow.Max, t.Borrow.AtLeast, "test that needs another node")
	if t.MinAvailable.millionths == million {
		d.add(false, []string{"min_available"}, "is 100%%, so no node in service could ever be drained; it is the share that must stay")
	}
	if t.Reboot.Concurrent.isZero() {
		d.add(true, []string{"reboot", "concurrent"}, "is 0, so every reboot waits for a person")
	}
	if t.Reboot.PerNode == 0 {
		d.add(true, []string{"reboot", "per_node"}, "is 0, so every reboot is skipped, and the next rung may be a report")
	}
	if t.Remedy.PerNode == 0 {
		d.add(true, []string{"remedy", "per_node"}, "is 0, so every soft fix is skipped, and the next rung may be a reboot")
	}
	if t.Reboot.Per.length < shortestRebootWindow {
		d.add(false, []string{"reboot", "per"}, "is %s, about what one reboot takes or less, so per_node would never stop a node from rebooting", t.Reboot.Per.words)
	}
	// The default max of a site that gives none is no ground for a note.
	whole := t.OutOfService.Max
	if whole.given && whole.isCount() {
		whole.count = max(whole.count, int64(t.OutOfService.AtLeast))
	}
	if t.Reboot.Concurrent.exceeds(whole) {
		d.add(true, []string{"reboot", "concurrent"}, "is more than out_of_service allows to be held, so it is never reached")
	}
	d.part(t.EachRack, whole, "each_rack")
	d.part(t.EachPartition, whole, "each_partition")
	for name, part := range t.Racks {
		d.part(part, whole, "racks", name)
	}
	for name, part := range t.Partitions {
		d.part(partText{part.OutOfService, part.Reboots}, whole, "partitions", name)
		if part.MinAvailable.millionths == million {
			d.add(true, []string{"partitions", name, "min_available"}, "is 100%%, so every drain there waits for a person")
		}
	}
	return d.doubts
}

func (d *doubter) ceiling(key string, limit amount, atLeast count, action string) {
	switch {
	case limit.given && limit.isCount() && int64(atLeast) > limit.count:
		d.add(false, []string{key, "at_least"}, "is %d and overrides max, which is %d; leave it out", atLeast, limit.count)
	case limit.isZero():
		d.add(true, []string{key, "max"}, "is 0, so every %s waits for a person", action)
	}
}

func (d *doubter) part(part partText, whole amount, path ...string) {
	if part.Reboots.exceeds(part.OutOfService) {
		d.add(true, append(path, "reboots"), "is more than out_of_service beside it, so it is never reached")
	}
	if whole.isCount() && part.OutOfService.exceeds(whole) {
		d.add(true, append(path, "out_of_service"), "is more than the whole cluster's, so it is never reached")
	}
}
