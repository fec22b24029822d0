package probe

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/nodemend/nodemend/internal/step"
)

const ibClass = "/sys/class/infiniband"

var ibFiles = []string{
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
	portState     = regexp.MustCompile(`^(\d): \S`)
	// interfaceName cannot be taken for an option of ip's.
	interfaceName = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9_.-]{0,14}$`)
	operstates    = []string{"up", "down", "lowerlayerdown", "dormant", "testing", "notpresent", "unknown"}
)

// ibPort is one port whose link layer is InfiniBand.
type ibPort struct {
	device, number   string
	state, physState string
	// drops counts how often the link has gone down, or is NoCounter.
	drops      int
	interfaces []ipoib
	// unreadable is set when nothing else here can be trusted.
	unreadable error
}

// ipoib is an IP interface on a port.
type ipoib struct{ name, operstate string }

func (p ibPort) name() string { return p.device + " port " + p.number }
func (p ibPort) dir() string  { return ibClass + "/" + p.device + "/ports/" + p.number + "/" }

// The states read like "4: ACTIVE" and "5: LinkUp".
func (p ibPort) linkUp() bool { return strings.HasPrefix(p.physState, "5:") }
func (p ibPort) active() bool { return strings.HasPrefix(p.state, "4:") && p.linkUp() }

// cabled tells a port that is in use from a spare one, which looks just like a dead one otherwise.
func (p ibPort) cabled() bool { return p.linkUp() || p.drops > 0 }

func (p ibPort) downInterfaces() (names []string) {
	for _, i := range p.interfaces {
		if i.operstate != "up" {
			names = append(names, i.name)
		}
	}
	return names
}

func (p ibPort) String() string {
	states := []string{p.state, p.physState}
	for _, i := range p.interfaces {
		states = append(states, i.name+" "+i.operstate)
	}
	return fmt.Sprintf("%s (%s)", p.name(), strings.Join(states, ", "))
}

// readPorts reads the InfiniBand ports in one call. A result means that they could not be read.
func (v *visit) readPorts(ctx context.Context) ([]ibPort, *step.Result) {
	ports, _, settled := v.readPortsWith(ctx)
	return ports, settled
}

// readPortsWith also returns the files, with those that match further patterns.
func (v *visit) readPortsWith(ctx context.Context, patterns ...string) ([]ibPort, map[string]string, *step.Result) {
	files, err := v.readFiles(ctx, ibClass, slices.Concat(ibFiles, patterns)...)
	if err != nil {
		return nil, nil, new(v.couldNot("read "+ibClass, err))
	}
	ports, err := parsePorts(files)
	if err != nil {
		v.show(err.Error())
		return nil, nil, new(step.Resultf(step.Unknown, "the InfiniBand ports cannot be judged: %v", err))
	}
	v.show(describe(ports)...)
	return ports, files, nil
}

// parsePorts fails if any port cannot be read.
func parsePorts(files map[string]string) ([]ibPort, error) {
	ports := parseEachPort(files)
	for _, p := range ports {
		if p.unreadable != nil {
			return nil, p.unreadable
		}
	}
	return ports, nil
}

func parseEachPort(files map[string]string) []ibPort {
	read := func(path string) string { return strings.TrimSpace(files[path]) }
	paths := slices.Sorted(maps.Keys(files))
	var ports []ibPort
	seen := map[string]bool{}
	for _, path := range paths {
		m := portFile.FindStringSubmatch(path)
		if m == nil || seen[m[1]] || read(m[1]+"link_layer") == "Ethernet" {
			continue
		}
		dir := m[1]
		seen[dir] = true
		drops, err := strconv.Atoi(read(dir + "counters/link_downed"))
		if err != nil {
			drops = NoCounter
		}
		p := ibPort{device: m[2], number: m[3], state: read(dir + "state"), physState: read(dir + "phys_state"), drops: drops}
		if read(dir+"link_layer") != "InfiniBand" || !portState.MatchString(p.state) || !portState.MatchString(p.physState) {
			p.unreadable = fmt.Errorf("the files in %s are unreadable or unfamiliar", dir)
		}
		ports = append(ports, p)
	}
	for _, path := range paths {
		m := interfaceFile.FindStringSubmatch(path)
		if m == nil {
			continue
		}
		index, _ := strconv.Atoi(read(m[1] + "dev_port")) // counts from 0, and ports from 1
		i := slices.IndexFunc(ports, func(p ibPort) bool { return p.device == m[2] && p.number == strconv.Itoa(index+1) })
		if i < 0 {
			continue
		}
		if !interfaceName.MatchString(m[3]) || !slices.Contains(operstates, read(path)) {
			ports[i].unreadable = fmt.Errorf("the name or the state of %s is unfamiliar", m[1])
		}
		ports[i].interfaces = append(ports[i].interfaces, ipoib{m[3], read(path)})
	}
	return ports
}
