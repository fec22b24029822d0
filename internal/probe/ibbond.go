package probe

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// An adapter shows only one member of its bond. The others are reached through that one's master.
var (
	memberFiles = inFolder(ibClass+"/*/device/net/*/master/lower_*/", []string{"operstate", "carrier_up_count"})
	memberFile  = regexp.MustCompile(`^(.*/master/lower_([^/]+)/)operstate$`)
)

func bondMembers(files map[string]string, deviceDir string) []netdev {
	members := map[string]netdev{}
	for path, state := range files {
		if !strings.HasPrefix(path, deviceDir) {
			continue
		}
		if m := memberFile.FindStringSubmatch(path); m != nil && interfaceName.MatchString(m[2]) {
			members[m[2]] = netdev{name: m[2], operstate: strings.TrimSpace(state), ups: numberIn(files, m[1]+"carrier_up_count", 0)}
		}
	}
	return slices.SortedFunc(maps.Values(members), func(a, b netdev) int { return strings.Compare(a.name, b.name) })
}

// deadMembers describes the members that are down in bonds which are still up. One that has had no link in
// this boot may have no cable, so it counts only if half of the node's bonds have more members up than its own.
func deadMembers(ports []ibPort) (dead []string) {
	bonds := where(ports, func(p ibPort) bool { return p.active() && len(p.members) > 0 })
	live := func(p ibPort) int { return len(where(p.members, netdev.up)) }
	for _, p := range bonds {
		fuller := where(bonds, func(other ibPort) bool { return live(other) > live(p) })
		for _, member := range p.members {
			if member.operstate == "down" && (member.ups > 0 || 2*len(fuller) >= len(bonds)) {
				dead = append(dead, fmt.Sprintf("the member %s of %s is down", member.name, p.device))
			}
		}
	}
	return dead
}
