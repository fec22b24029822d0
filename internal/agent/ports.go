package agent

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/nodemend/nodemend/internal/text"
)

const ibClass = "/sys/class/infiniband"

var portPatterns = []string{
	ibClass + "/*/ports/*/link_layer",
	ibClass + "/*/ports/*/state",
	ibClass + "/*/ports/*/phys_state",
	ibClass + "/*/ports/*/counters/link_downed",
	ibClass + "/*/device/net/*/operstate",
	ibClass + "/*/device/net/*/dev_port",
}

var (
	portFile      = regexp.MustCompile(`^(` + ibClass + `/([^/]+)/ports/(\d{1,3})/)`)
	interfaceFile = regexp.MustCompile(`^(` + ibClass + `/([^/]+)/device/net/([^/]+)/)operstate$`)
	// portState reads like "4: ACTIVE" and "5: LinkUp".
	portState = regexp.MustCompile(`^\d: \S`)
)

// port is one InfiniBand port at one moment.
type port struct {
	// unreadable means that nothing else here can be trusted.
	unreadable bool
	// up is set when the link is active and its IP interfaces are up.
	up     bool
	states string
	// drops counts how often the link has gone down.
	drops int
}

// parsePorts gives the ports by name: the device's, with ":2" added for a second port.
func parsePorts(files map[string]string) map[string]port {
	read := func(path string) string { return strings.TrimSpace(files[path]) }
	paths, ports := slices.Sorted(maps.Keys(files)), map[string]port{}
	for _, path := range paths {
		m := portFile.FindStringSubmatch(path)
		if m == nil || read(m[1]+"link_layer") == "Ethernet" {
			continue
		}
		state, physState := read(m[1]+"state"), read(m[1]+"phys_state")
		drops, err := strconv.Atoi(read(m[1] + "counters/link_downed"))
		if err != nil {
			drops = noCounter
		}
		ports[portName(m[2], m[3])] = port{
			unreadable: read(m[1]+"link_layer") != "InfiniBand" || !portState.MatchString(state) || !portState.MatchString(physState),
			up:         strings.HasPrefix(state, "4:") && strings.HasPrefix(physState, "5:"),
			states:     text.Line(state+", "+physState, 60), drops: drops,
		}
	}
	for _, path := range paths {
		m := interfaceFile.FindStringSubmatch(path)
		if m == nil || read(path) == "up" {
			continue
		}
		index, _ := strconv.Atoi(read(m[1] + "dev_port")) // counts from 0, and ports from 1
		name := portName(m[2], strconv.Itoa(index+1))
		if p, found := ports[name]; found {
			p.up, p.states = false, text.Line(fmt.Sprintf("%s, %s %s", p.states, m[3], read(path)), 200)
			ports[name] = p
		}
	}
	return ports
}

// noCounter is the drops of a port whose counter cannot be read, as on some virtual functions.
const noCounter = -1

func portName(device, number string) string { return strings.TrimSuffix(device+":"+number, ":1") }
