package probe

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/step"
)

// lustreClient is what Lustre's own files say, none of which asks a server.
type lustreClient struct {
	// health is of this machine alone.
	health string
	// imports are the connections to the targets, by device.
	imports map[string]*lustreImport
}

type lustreImport struct {
	filesystem, target string
	state, server      string
	deactivated        bool
	evictedAt          time.Time
}

func (i lustreImport) String() string {
	if i.server == "" {
		return i.target + " is " + i.state
	}
	return i.target + " at " + i.server + " is " + i.state
}

// healthy counts IDLE, since a link that nobody uses is dropped.
func (i lustreImport) healthy() bool { return i.state == "FULL" || i.state == "IDLE" }

var (
	// clientDevice leaves out a server's own links, which end in the name of its target.
	clientDevice = regexp.MustCompile(`^(.+)-((?:OST|MDT)[0-9a-f]{4})-(?:osc|mdc)-[0-9a-f]+$`)
	evictedEntry = regexp.MustCompile(`\[ *(\d+), *EVICTED *\]`)
)

// parseLustre takes lines of the form FILE:TEXT.
func parseLustre(lines []string) lustreClient {
	client := lustreClient{imports: map[string]*lustreImport{}}
	for _, line := range lines {
		file, content, _ := strings.Cut(line, ":")
		device, name := path.Base(path.Dir(file)), path.Base(file)
		if name == "health_check" && client.health != "LBUG" {
			client.health = strings.TrimSpace(content) // the verdict is the last line
		}
		parts := clientDevice.FindStringSubmatch(device)
		if parts == nil {
			continue
		}
		i := cmp.Or(client.imports[device], &lustreImport{filesystem: parts[1], target: parts[2]})
		client.imports[device] = i
		switch fields := strings.Fields(content); {
		case strings.HasSuffix(name, "_server_uuid") && len(fields) >= 2:
			i.state, i.deactivated = fields[1], slices.Contains(fields, "DEACTIVATED")
		case name == "import" && len(fields) == 2 && fields[0] == "current_connection:":
			i.server = strings.Trim(fields[1], `"`)
		case name == "state":
			if entry := evictedEntry.FindStringSubmatch(content); entry != nil {
				seconds, _ := strconv.ParseInt(entry[1], 10, 64)
				i.evictedAt = time.Unix(seconds, 0)
			}
		}
	}
	return client
}

// targetsOf gives each target once. A filesystem that is mounted twice has two links to each, and
// nothing says which is this mount's, so the better one counts.
func (c lustreClient) targetsOf(source string) []lustreImport {
	_, export, _ := strings.Cut(source, ":/")
	filesystem, _, _ := strings.Cut(export, "/")
	var targets []lustreImport
	for _, device := range slices.Sorted(maps.Keys(c.imports)) {
		switch i, last := *c.imports[device], len(targets)-1; {
		case i.filesystem != filesystem || i.state == "":
		case last < 0 || targets[last].target != i.target:
			targets = append(targets, i)
		case i.healthy():
			targets[last] = i
		}
	}
	return targets
}

// judgeTargets reports whether no target is known to be away.
func (s *mountState) judgeTargets(client lustreClient) bool {
	if client.health == "LBUG" || client.health == "NOT HEALTHY" {
		s.fault("has a broken Lustre client: health_check says %s", client.health)
		s.unsafe = "the Lustre client is broken"
	}
	targets := client.targetsOf(s.found.source)
	if len(targets) == 0 {
		s.doubt(true, "shows no state of Lustre's targets in /proc/fs/lustre or debugfs: let the probe read them as root, or set skip: [targets]")
		return true
	}
	var replaying, down, evicted, unsettled []string
	var up int
	var lastEvicted lustreImport
	for _, t := range targets {
		if t.state == "CONNECTING" && !t.deactivated {
			s.connecting = append(s.connecting, t.target)
		}
		switch {
		case t.deactivated:
		case t.state == "CONNECTING" && s.first != nil && !slices.Contains(s.first.connecting, t.target):
			unsettled = append(unsettled, t.String())
		case t.healthy():
			up++
		case strings.HasPrefix(t.state, "REPLAY"):
			replaying = append(replaying, t.String())
		case t.state == "EVICTED":
			evicted = append(evicted, t.String())
		case slices.Contains([]string{"DISCONN", "CONNECTING", "NEW", "CLOSED"}, t.state):
			down = append(down, t.String())
		default: // such as RECOVER, which follows any lost connection for a moment
			unsettled = append(unsettled, t.String())
		}
		if t.evictedAt.After(lastEvicted.evictedAt) {
			lastEvicted = t
		}
	}
	if len(replaying) > 0 {
		s.sharedFault("has a server in recovery: %s", list(replaying))
	}
	if len(down) > 0 {
		s.fault("cannot reach %d of %s: %s", len(down), text.Count(len(targets), "target"), list(down))
	}
	if len(evicted) > 0 {
		s.fault("was evicted: %s", list(evicted))
	}
	if len(unsettled) > 0 {
		s.doubt(false, "is reconnecting: %s", list(unsettled))
	}
	if len(replaying)+len(down)+len(unsettled) > 0 {
		s.unsafe = "with a target away the unmount could block, and the mount fail"
	}
	s.note("%d of %s up", up, text.Count(len(targets), "target"))
	if lastEvicted.target != "" {
		s.note("last evicted by %s at %s", lastEvicted.target, text.Time(lastEvicted.evictedAt))
	}
	return len(replaying)+len(down)+len(evicted)+len(unsettled) == 0
}

// targetSpace is one row of lfs df, in KiB or in inodes.
type targetSpace struct {
	target    string
	all, free uint64
	flags     string
}

var lfsRow = regexp.MustCompile(`^\S+-((?:OST|MDT)[0-9a-f]{4})_UUID\s+(\d+)\s+\d+\s+(\d+)\s+\S+\s+\S+\[(?:OST|MDT):\d+\]\s*([A-Za-z]*)`)

// parseLFSDF passes over a target that gave an error: its import says more.
func parseLFSDF(lines []string) (rows []targetSpace) {
	for _, line := range lines {
		if f := lfsRow.FindStringSubmatch(line); f != nil {
			all, _ := strconv.ParseUint(f[2], 10, 64)
			free, _ := strconv.ParseUint(f[3], 10, 64)
			rows = append(rows, targetSpace{target: f[1], all: all, free: free, flags: f[4]})
		}
	}
	return rows
}

// judgeTargetSpace finds the one full target that the sum hides. A target that is degraded or takes
// no new files still serves jobs, and is only noted.
func (s *mountState) judgeTargetSpace(blocks, inodes []targetSpace) {
	if s.ReadOnly {
		return
	}
	var spent, limited []string
	for _, t := range blocks {
		switch {
		case strings.Contains(t.flags, "R"):
			spent = append(spent, t.target+" is read-only")
		case strings.Contains(t.flags, "S") || lacks(t.free, t.all, step.Headroom{Percent: s.MinFree.Percent}, true):
			spent = append(spent, t.target+" has "+byteSize(t.free*1024)+" free")
		case strings.ContainsAny(t.flags, "DN"):
			limited = append(limited, t.target)
		}
	}
	for _, t := range inodes {
		if strings.Contains(t.flags, "I") || lacks(t.free, t.all, step.Headroom{Percent: s.MinFreeInodes.Percent}, true) {
			spent = append(spent, t.target+" has "+strconv.FormatUint(t.free, 10)+" inodes free")
		}
	}
	if len(spent) > 0 {
		s.sharedFault("has a target that takes no more data: %s", list(spent))
	}
	if len(limited) > 0 {
		s.note("degraded or closed to new files: %s", list(limited))
	}
}
