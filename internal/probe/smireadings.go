package probe

import (
	"encoding/xml"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

var textGPU = regexp.MustCompile(`^GPU ([0-9A-Fa-f]+:[0-9A-Fa-f:.]+)$`)

// gpuReadings holds all that nvidia-smi -q says of one GPU, by path, such as "fabric/state".
type gpuReadings struct {
	address string
	values  map[string]string
}

// first gives the first of the paths that has a value.
func (g gpuReadings) first(paths ...string) string {
	for _, path := range paths {
		if value := g.values[path]; value != "" {
			return value
		}
	}
	return ""
}

// basics gives the readings that parseGPUs also has: the names, the signs of a lost GPU, and the fabric's state.
func (g gpuReadings) basics() gpu {
	return gpu{
		Address: g.address, Model: g.first("product_name"), Serial: g.first("serial", "serial_number"), UUID: g.first("uuid", "gpu_uuid"),
		Memory: g.first("fb_memory_usage/total"), Heat: g.first("temperature/gpu_temp", "temperature/gpu_current_temp"), Remapped: g.first("remapped_rows"),
		Fabric: fabric{
			Words: g.first("fabric"), State: g.first("fabric/state"), Status: g.first("fabric/status"),
			Cluster: g.first("fabric/clusteruuid"), Health: g.first("fabric/health/summary"), Clique: g.first("fabric/cliqueid"),
			Bandwidth: g.first("fabric/health/bandwidth"), RouteUnhealthy: g.first("fabric/health/route_unhealthy"),
			RouteRecovery: g.first("fabric/health/route_recovery_in_progress"), AccessRecovery: g.first("fabric/health/access_timeout_recovery"),
		},
	}
}

func (g gpuReadings) String() string {
	basics := g.basics()
	return fmt.Sprintf("%s temperature=%s", basics, basics.Heat)
}

type xmlElement struct {
	XMLName  xml.Name
	ID       string       `xml:"id,attr"`
	Text     string       `xml:",chardata"`
	Children []xmlElement `xml:",any"`
}

func (e xmlElement) flatten(prefix string, depth int, into map[string]string) {
	const deepest = 4
	for _, child := range e.Children {
		path := prefix + strings.ToLower(child.XMLName.Local)
		into[path] = strings.TrimSpace(child.Text)
		if depth < deepest {
			child.flatten(path+"/", depth+1, into)
		}
	}
}

func parseReadingsXML(output string) (gpus []gpuReadings, ok bool) {
	var log struct {
		XMLName  xml.Name     `xml:"nvidia_smi_log"`
		Attached string       `xml:"attached_gpus"`
		GPUs     []xmlElement `xml:"gpu"`
	}
	if xml.Unmarshal([]byte(output), &log) != nil {
		return nil, false
	}
	for _, element := range log.GPUs {
		g := gpuReadings{address: element.ID, values: map[string]string{}}
		element.flatten("", 1, g.values)
		gpus = append(gpus, g)
	}
	return gpus, len(gpus) > 0 && log.Attached == strconv.Itoa(len(gpus))
}

// parseReadingsText nests the lines by their indent, and spells each name as XML would.
func parseReadingsText(output string) (gpus []gpuReadings, ok bool) {
	const indent = 4
	spelling := strings.NewReplacer(" ", "_", "-", "")
	var attached string
	var path []string
	for line := range strings.Lines(output) {
		name, value, _ := strings.Cut(line, " : ")
		depth := (len(name) - len(strings.TrimLeft(name, " "))) / indent
		name, value = strings.TrimSpace(name), strings.TrimSpace(value)
		switch header := textGPU.FindStringSubmatch(name); {
		case depth == 0 && header != nil:
			gpus = append(gpus, gpuReadings{address: header[1], values: map[string]string{}})
			path = nil
		case depth == 0 && name == "Attached GPUs":
			attached = value
		case depth > 0 && name != "" && len(gpus) > 0:
			path = append(path[:min(depth-1, len(path))], spelling.Replace(strings.ToLower(name)))
			gpus[len(gpus)-1].values[strings.Join(path, "/")] = value
		}
	}
	if len(gpus) == 0 || attached != strconv.Itoa(len(gpus)) {
		return nil, false
	}
	// The list of processes comes after all that is judged.
	_, whole := gpus[len(gpus)-1].values["processes"]
	return gpus, whole
}
