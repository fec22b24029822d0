package rules

import (
	"maps"
	"math"
	"slices"
	"time"

	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/lib/yamlfile"
	"github.com/nodemend/nodemend/internal/step"
)

type checksText struct {
	Skip              []yamlfile.At[string]              `yaml:"skip"`
	BootSettle        yamlfile.At[yamlfile.Duration]     `yaml:"boot_settle"`
	HealthagentSettle yamlfile.At[yamlfile.Duration]     `yaml:"healthagent_settle"`
	Xids              xidsText                           `yaml:"xids"`
	HarmlessXids      yamlfile.At[[]int]                 `yaml:"harmless_xids"`
	AutomaticReasons  yamlfile.At[[]yamlfile.At[string]] `yaml:"automatic_reasons"`
	Flapping          yamlfile.At[flappingText]          `yaml:"ib_flapping"`
	GEMM              yamlfile.At[loadTestText]          `yaml:"gemm"`
	Thermal           yamlfile.At[loadTestText]          `yaml:"thermal"`
	NCCL              yamlfile.At[ncclText]              `yaml:"nccl"`
	DCGM              yamlfile.At[dcgmText]              `yaml:"dcgm_diag"`
	SKUs              []yamlfile.At[skuText]             `yaml:"skus"`
	Storage           storageText                        `yaml:"storage"`
	Replacement       replacementText                    `yaml:"replacement"`
}

type flappingText struct {
	Drops  int               `yaml:"drops"`
	Window yamlfile.Duration `yaml:"window"`
	Watch  yamlfile.Duration `yaml:"watch"`
}

type loadTestText struct {
	Duration yamlfile.Duration `yaml:"duration"`
	Timeout  yamlfile.Duration `yaml:"timeout"`
}

type ncclText struct {
	SizeGiB int               `yaml:"size_gib"`
	Timeout yamlfile.Duration `yaml:"timeout"`
}

type dcgmText struct {
	Level2 yamlfile.Duration `yaml:"level_2_timeout"`
	Level3 yamlfile.Duration `yaml:"level_3_timeout"`
}

type baselineText struct {
	WarnBelow float64 `yaml:"warn_below"`
	FailBelow float64 `yaml:"fail_below"`
	Nodes     int     `yaml:"nodes"`
}

type skuText struct {
	Name          string              `yaml:"name"`
	VMSizes       []string            `yaml:"vm_sizes"`
	Nodes         yamlfile.At[string] `yaml:"nodes"`
	Default       bool                `yaml:"default"`
	GPUs          *int                `yaml:"gpus"`
	NVLinks       *int                `yaml:"nvlinks"`
	IBPorts       *int                `yaml:"ib_ports"`
	FabricManager string              `yaml:"fabric_manager"`

	GPUModel string                           `yaml:"gpu_model"`
	GPUWidth yamlfile.At[int]                 `yaml:"gpu_pcie_width"`
	Ports    map[string]yamlfile.At[portText] `yaml:"ports"`
	IPoIB    *bool                            `yaml:"ipoib"`

	IBRate          *int                           `yaml:"ib_rate"`
	GEMM            yamlfile.At[baselineText]      `yaml:"gemm_tflops"`
	NCCLInRack      yamlfile.At[baselineText]      `yaml:"nccl_in_rack"`
	NCCLAcrossRacks yamlfile.At[baselineText]      `yaml:"nccl_across_racks"`
	NCCLSizeGiB     yamlfile.At[int]               `yaml:"nccl_size_gib"`
	NCCLEnv         map[string]yamlfile.At[string] `yaml:"nccl_env"`
}

func (l *loader) checks() (*step.Checks, Replacement) {
	var text checksText
	layers := byKey(l, "checks", &text, nil)
	defer func() { layers.Locate(l.findings) }()
	file := layers.Upper.Name
	l.outline.ChecksFile = file
	checks := &step.Checks{
		BootSettle:        yamlfile.DurationOr(text.BootSettle, 3*time.Minute),
		HealthagentSettle: yamlfile.DurationOr(text.HealthagentSettle, time.Minute),
		AutomaticReasons:  l.automaticReasons(file, text.AutomaticReasons),
		Flapping:          l.flapping(file, text.Flapping),
		GEMM:              l.loadTest(file, text.GEMM),
		Thermal:           l.loadTest(file, text.Thermal),
		NCCL:              l.ncclTest(file, text.NCCL),
		DCGM:              l.dcgmTests(file, text.DCGM),
		Storage:           l.storage(file, text.Storage),
	}
	l.xids, checks.HarmlessXids = l.xidsOf(layers, text.Xids, text.HarmlessXids)
	for _, name := range text.Skip {
		if _, known := l.catalog[name.Value]; !known {
			l.stepReader(file).unknownStep(name.Line, name.Value)
		}
		l.skip = append(l.skip, name.Value)
	}
	checks.Skip = l.skip
	for _, at := range text.SKUs {
		sku := l.sku(file, at)
		if sku.Default && slices.ContainsFunc(checks.SKUs, func(s step.SKU) bool { return s.Default }) {
			l.findings.Add(file, at.Line, "only one SKU can be the default")
		}
		checks.SKUs = append(checks.SKUs, sku)
	}
	return checks, l.replacement(file, text.Replacement)
}

func (l *loader) sku(file string, at yamlfile.At[skuText]) step.SKU {
	text := at.Value
	sku := step.SKU{
		Name: text.Name, VMSizes: text.VMSizes, Default: text.Default,
		GPUs: text.GPUs, NVLinks: text.NVLinks, IBPorts: text.IBPorts, FabricManager: text.FabricManager,
		IBRate: text.IBRate, GEMM: l.baseline(file, text.GEMM), NCCLEnv: l.ncclEnv(file, text.NCCLEnv),
		NCCLInRack: l.baseline(file, text.NCCLInRack), NCCLAcrossRacks: l.baseline(file, text.NCCLAcrossRacks),
		GPUModel: text.GPUModel, GPUWidth: l.pcieWidth(file, "gpu_pcie_width", text.GPUWidth),
		Ports: l.ports(file, text.Ports), IPoIB: text.IPoIB, NCCLSizeGiB: text.NCCLSizeGiB.Value,
	}
	// Azure's images bring IPoIB up on every port.
	if sku.IPoIB == nil && sku.Ports == nil && len(sku.VMSizes) > 0 {
		sku.IPoIB = new(true)
	}
	if text.NCCLSizeGiB.Set() && sku.NCCLSizeGiB < 1 {
		l.findings.Add(file, text.NCCLSizeGiB.Line, "nccl_size_gib must be 1 or more")
	}
	if text.GEMM.Value.Nodes != 0 {
		l.findings.Add(file, text.GEMM.Line, "gemm_tflops is for each GPU, so it has no nodes")
	}
	if sku.IBRate != nil && *sku.IBRate < 1 {
		l.findings.Add(file, at.Line, "ib_rate must be above 0")
	}
	if sku.Name == "" {
		l.findings.Add(file, at.Line, "the SKU has no name")
	}
	if len(sku.VMSizes) == 0 && !text.Nodes.Set() && !sku.Default {
		l.findings.Add(file, at.Line, "the SKU applies to no node; give it vm_sizes, nodes or default: true")
	}
	if slices.Contains(sku.VMSizes, "") {
		l.findings.Add(file, at.Line, "vm_sizes has an empty item")
	}
	if slices.ContainsFunc([]*int{sku.GPUs, sku.NVLinks, sku.IBPorts}, func(n *int) bool { return n != nil && *n < 0 }) {
		l.findings.Add(file, at.Line, "a count cannot be negative")
	}
	if sku.FabricManager != "" && !cluster.ValidName(sku.FabricManager) {
		l.findings.Add(file, at.Line, "fabric_manager must be a systemd unit, %s, %s or %s", step.FabricInRack, step.FabricOnHost, step.FabricNone)
	}
	sku.Nodes = l.nodeSet(file, text.Nodes)
	return sku
}

// nodeSet is nil if the file gives no hostlist.
func (l *loader) nodeSet(file string, hostlist yamlfile.At[string]) map[string]bool {
	if !hostlist.Set() {
		return nil
	}
	names, err := cluster.Expand(hostlist.Value)
	if err != nil {
		l.findings.Add(file, hostlist.Line, "nodes: %v", err)
	}
	nodes := map[string]bool{}
	for _, name := range names {
		nodes[name] = true
	}
	return nodes
}

func (l *loader) flapping(file string, at yamlfile.At[flappingText]) step.Flapping {
	f := step.Flapping{Drops: at.Value.Drops, Window: time.Duration(at.Value.Window), Watch: time.Duration(at.Value.Watch)}
	if at.Set() && (f.Drops < 1 || f.Window < time.Second) {
		l.findings.Add(file, at.Line, "ib_flapping needs drops of 1 or more, and a window")
	}
	return f
}

func (l *loader) loadTest(file string, at yamlfile.At[loadTestText]) step.LoadTest {
	test := step.LoadTest{Duration: time.Duration(at.Value.Duration), Timeout: time.Duration(at.Value.Timeout)}
	if at.Set() && (test.Duration < time.Second || test.Timeout <= test.Duration) {
		l.findings.Add(file, at.Line, "a load test needs a duration of 1s or more, and a timeout that is longer")
	}
	return test
}

func (l *loader) ncclTest(file string, at yamlfile.At[ncclText]) step.NCCLTest {
	test := step.NCCLTest{SizeGiB: at.Value.SizeGiB, Timeout: time.Duration(at.Value.Timeout)}
	if at.Set() && (test.SizeGiB < 1 || test.Timeout < time.Second) {
		l.findings.Add(file, at.Line, "nccl needs a size_gib of 1 or more, and a timeout of 1s or more")
	}
	return test
}

func (l *loader) dcgmTests(file string, at yamlfile.At[dcgmText]) step.DCGMTests {
	tests := step.DCGMTests{Level2: time.Duration(at.Value.Level2), Level3: time.Duration(at.Value.Level3)}
	if at.Set() && min(tests.Level2, tests.Level3) < time.Second {
		l.findings.Add(file, at.Line, "dcgm_diag needs a level_2_timeout and a level_3_timeout of 1s or more")
	}
	return tests
}

func (l *loader) baseline(file string, at yamlfile.At[baselineText]) *step.Baseline {
	if !at.Set() {
		return nil
	}
	b := step.Baseline(at.Value)
	if ordered := b.FailBelow > 0 && b.WarnBelow >= b.FailBelow; !ordered || math.IsInf(b.WarnBelow, 0) {
		l.findings.Add(file, at.Line, "a baseline needs a fail_below above 0, and a warn_below that is no lower")
	}
	if b.Nodes < 0 {
		l.findings.Add(file, at.Line, "nodes is the size of an NCCL group, and cannot be negative")
	}
	return &b
}

func (l *loader) ncclEnv(file string, text map[string]yamlfile.At[string]) map[string]string {
	env := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(text)) {
		env[name] = text[name].Value
		if err := step.CheckNCCLVariable(name, env[name]); err != nil {
			l.findings.Add(file, text[name].Line, "nccl_env: %v", err)
		}
	}
	return env
}
