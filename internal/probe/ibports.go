package probe

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/nodemend/nodemend/internal/step"
)

const (
	ibClass     = "/sys/class/infiniband"
	counterFile = "counters/link_downed"
	// hyperVMaster exists for an interface that only speeds up a synthetic one of Hyper-V's.
	hyperVMaster = "master/device/class_id"
	upperFiles   = ibClass + "/*/ports/*/gid_attrs/ndevs/0"
)

// stateFiles change with the link. They can be read as often as is wanted.
var stateFiles = []string{
	ibClass + "/*/ports/*/link_layer",
	ibClass + "/*/ports/*/state",
	ibClass + "/*/ports/*/phys_state",
	ibClass + "/*/device/net/*/operstate",
	ibClass + "/*/device/net/*/dev_port",
	ibClass + "/*/device/net/*/carrier_up_count",
	ibClass + "/*/device/net/*/" + hyperVMaster,
}

// deviceFiles say what an adapter is. They are in its folder, and only root can read vpd.
var deviceFiles = []string{"board_id", "device/uevent", "device/vpd", "device/physfn/vendor"}

var ibFiles = slices.Concat(stateFiles, inFolder(ibClass+"/*/", deviceFiles), memberFiles, []string{ibClass + "/*/ports/*/" + counterFile, upperFiles})

func inFolder(dir string, names []string) (paths []string) {
	for _, name := range names {
		paths = append(paths, dir+name)
	}
	return paths
}

var (
	portNumber = regexp.MustCompile(`^\d{1,3}$`)
	portState  = regexp.MustCompile(`^(\d): \S`)
	// interfaceName cannot be taken for an option of ip's.
	interfaceName = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9_.-]{0,14}$`)
	operstates    = []string{"up", "down", "lowerlayerdown", "dormant", "testing", "notpresent", "unknown"}
	layers        = []string{step.LayerInfiniBand, step.LayerEthernet, step.LayerUnknown}
)

// ibPort is one port of an RDMA device, whatever its link layer.
type ibPort struct {
	device, number   string
	layer, board     string
	state, physState string
	// rate is in Gb/s, and 0 if it was not read.
	rate float64
	// drops counts how often the link has gone down, or is NoCounter.
	drops      int
	interfaces []netdev
	// upper is the interface that RoCE runs over, which may be a bond.
	upper string
	// members are the interfaces of the port's bond.
	members []netdev
	// azureEthernet marks the adapter that the host takes away for maintenance, with no harm to the VM.
	azureEthernet bool
	// aside says why the port is no part of the fabric, unless a baseline or an alert names it.
	aside string
	// unreadable is set when nothing else here can be trusted.
	unreadable error
}

// netdev is an IP interface on a port.
type netdev struct {
	name, operstate string
	// ups counts how often it has gained its carrier in this boot.
	ups int
}

func (i netdev) up() bool { return i.operstate == "up" }

func (p ibPort) name() string      { return p.device + " port " + p.number }
func (p ibPort) key() string       { return step.PortName(p.device, p.number) }
func (p ibPort) deviceDir() string { return ibClass + "/" + p.device + "/" }
func (p ibPort) dir() string       { return p.deviceDir() + "ports/" + p.number + "/" }
func (p ibPort) bonded() bool      { return strings.Contains(p.device, "_bond") }

// The states read like "4: ACTIVE" and "5: LinkUp".
func (p ibPort) linkUp() bool { return strings.HasPrefix(p.physState, "5:") }
func (p ibPort) active() bool { return strings.HasPrefix(p.state, "4:") && p.linkUp() }

// cabled tells a port that is in use from a spare one, which looks just like a dead one otherwise.
func (p ibPort) cabled() bool { return p.linkUp() || p.drops > 0 || p.carrierUps() > 0 }

func (p ibPort) carrierUps() (most int) {
	for _, i := range p.interfaces {
		most = max(most, i.ups)
	}
	return most
}

func (p ibPort) hasInterface(name string) bool {
	return name == p.upper || slices.ContainsFunc(p.interfaces, func(i netdev) bool { return i.name == name })
}

// downIPoIB gives the IPoIB interfaces that are down and count: those that have been up in this boot,
// and all of them if one is needed and none is up. NCCL does not use IPoIB, so many sites leave it down.
func (p ibPort) downIPoIB(needed bool) (names []string) {
	needed = needed && !slices.ContainsFunc(p.interfaces, netdev.up)
	for _, i := range p.interfaces {
		if p.layer == step.LayerInfiniBand && !i.up() && (needed || i.ups > 0) {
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
	if p.aside != "" {
		states = append(states, p.aside)
	}
	return fmt.Sprintf("%s (%s)", p.name(), strings.Join(states, ", "))
}

// readPorts reads the RDMA ports in one call. A result means that they could not be read.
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
	ports := parseEachPort(files)
	for _, p := range v.portsToJudge(ports) {
		if p.unreadable != nil {
			v.show(p.unreadable.Error())
			return nil, nil, new(step.Resultf(step.Unknown, "the RDMA ports cannot be judged: %v", p.unreadable))
		}
	}
	v.show(describe(ports)...)
	return ports, files, nil
}

// parsePorts fails if a port of the fabric cannot be read.
func parsePorts(files map[string]string) ([]ibPort, error) {
	ports := parseEachPort(files)
	for _, p := range ports {
		if p.unreadable != nil && p.aside == "" {
			return nil, p.unreadable
		}
	}
	return ports, nil
}

// place is a port or an interface of a device.
type place struct{ device, name string }

// placesIn finds the ports and the interfaces that there are files of, in the order of their paths.
func placesIn(files map[string]string) (ports, interfaces []place) {
	for path := range files {
		rest, isRDMA := strings.CutPrefix(path, ibClass+"/")
		device, rest, _ := strings.Cut(rest, "/")
		if !isRDMA || device == "" {
			continue
		}
		if inPorts, isPort := strings.CutPrefix(rest, "ports/"); isPort {
			number, _, isFolder := strings.Cut(inPorts, "/")
			if p := (place{device, number}); isFolder && !slices.Contains(ports, p) && portNumber.MatchString(number) {
				ports = append(ports, p)
			}
		} else if inNet, isNet := strings.CutPrefix(rest, "device/net/"); isNet {
			if name, file, _ := strings.Cut(inNet, "/"); name != "" && file == "operstate" {
				interfaces = append(interfaces, place{device, name})
			}
		}
	}
	byPath := func(a, b place) int {
		return cmp.Or(cmp.Compare(a.device+"/", b.device+"/"), cmp.Compare(a.name+"/", b.name+"/"))
	}
	slices.SortFunc(ports, byPath)
	slices.SortFunc(interfaces, byPath)
	return ports, interfaces
}

func parseEachPort(files map[string]string) []ibPort {
	portPlaces, interfaces := placesIn(files)
	ports := make([]ibPort, len(portPlaces))
	for i, at := range portPlaces {
		ports[i] = parsePort(files, at.device, at.name)
	}
	for _, at := range interfaces {
		dir := ibClass + "/" + at.device + "/device/net/" + at.name + "/"
		index := numberIn(files, dir+"dev_port", 0) // counts from 0, and ports from 1
		i := slices.IndexFunc(ports, func(p ibPort) bool { return p.device == at.device && p.number == strconv.Itoa(index+1) })
		if i < 0 {
			continue
		}
		iface := netdev{name: at.name, operstate: strings.TrimSpace(files[dir+"operstate"]), ups: numberIn(files, dir+"carrier_up_count", 0)}
		if !interfaceName.MatchString(iface.name) || !slices.Contains(operstates, iface.operstate) {
			ports[i].unreadable = fmt.Errorf("the name or the state of %s is unfamiliar", dir)
			continue
		}
		if _, found := files[dir+hyperVMaster]; found {
			ports[i].azureEthernet = true
		}
		ports[i].interfaces = append(ports[i].interfaces, iface)
	}
	setAside(ports, files)
	return ports
}

func parsePort(files map[string]string, device, number string) ibPort {
	p := ibPort{device: device, number: number, board: strings.TrimSpace(files[ibClass+"/"+device+"/board_id"])}
	read := func(name string) string { return strings.TrimSpace(files[p.dir()+name]) }
	p.layer, p.upper = strings.ToLower(read("link_layer")), read("gid_attrs/ndevs/0")
	p.state, p.physState = read("state"), read("phys_state")
	if p.bonded() {
		p.members = bondMembers(files, p.deviceDir())
	}
	p.azureEthernet = strings.HasPrefix(device, "mlx5_an")
	p.drops = numberIn(files, p.dir()+counterFile, NoCounter)
	if amount, unit, _ := strings.Cut(read("rate"), " "); strings.HasPrefix(unit, "Gb/sec") {
		p.rate, _ = parseAmount(amount)
	}
	if !slices.Contains(layers, p.layer) || !portState.MatchString(p.state) || !portState.MatchString(p.physState) {
		p.unreadable = fmt.Errorf("the files in %s are unreadable or unfamiliar", p.dir())
	}
	return p
}

var pciSlot = regexp.MustCompile(`(?m)^PCI_SLOT_NAME=(\S+)\.\d$`)

// setAside marks the ports that carry no job's traffic, or that nodemend cannot judge by itself.
func setAside(ports []ibPort, files map[string]string) {
	slotOf := func(p ibPort) string {
		if m := pciSlot.FindStringSubmatch(files[p.deviceDir()+"device/uevent"]); m != nil {
			return m[1]
		}
		return p.device
	}
	// Only some of a bridge's PCI functions have the mark.
	bridges := map[string]bool{}
	for _, p := range ports {
		if strings.Contains(files[p.deviceDir()+"device/vpd"], "SMDL=SW_MNG") {
			bridges[slotOf(p)] = true
		}
	}
	othersCount := slices.ContainsFunc(ports, func(p ibPort) bool { return p.drops != NoCounter && !p.azureEthernet })
	for i, p := range ports {
		_, virtual := files[p.deviceDir()+"device/physfn/vendor"]
		_, hasVPD := files[p.deviceDir()+"device/vpd"]
		// Without root, a bridge shows as a live port that alone has no counter, and has never carried IP.
		likeABridge := !hasVPD && othersCount && p.layer == step.LayerInfiniBand && p.linkUp() && p.drops == NoCounter &&
			p.carrierUps() == 0 && !slices.ContainsFunc(p.interfaces, netdev.up)
		switch {
		case virtual:
			ports[i].aside = "a virtual function"
		case len(bridges) > 0 && bridges[slotOf(p)], likeABridge:
			ports[i].aside = "an NVSwitch bridge"
		case p.layer == step.LayerUnknown:
			ports[i].aside = "neither InfiniBand nor RoCE"
		case p.azureEthernet:
			ports[i].aside = "Azure's Ethernet adapter"
		}
	}
}
