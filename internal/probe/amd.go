package probe

import (
	"context"
	"path"
	"strings"

	"github.com/nodemend/nodemend/internal/step"
)

const (
	amdDriverState = "/sys/module/amdgpu/initstate"
	amdGPUFiles    = "/sys/bus/pci/drivers/amdgpu/*/vendor"
)

// unlessAMD turns the verdict of a check of NVIDIA's GPUs into unknown on a node that has AMD's. There, a log
// with no Xid does not prove health, and an nvidia-smi that finds no GPU does not prove a fault.
func (v *visit) unlessAMD(ctx context.Context, r step.Result) step.Result {
	if !probes[v.req.Step].nvidiaOnly || v.sawNVIDIA || r.Unreachable {
		return r
	}
	files, err := v.host.ReadFiles(ctx, amdDriverState, amdGPUFiles, gpuWidthFiles)
	if err != nil {
		return r
	}
	var amd, nvidia bool
	for name, content := range files {
		isAMDs, _ := path.Match(amdGPUFiles, name)
		isNVIDIAs, _ := path.Match(gpuWidthFiles, name)
		amd = amd || isAMDs || (name == amdDriverState && strings.TrimSpace(content) == "live")
		nvidia = nvidia || isNVIDIAs
	}
	if !amd || nvidia {
		return r
	}
	return step.Impossible("the node has AMD GPUs, and only NVIDIA's can be checked: add %s to skip in checks.yaml, and check them with a command of your own", v.req.Step)
}
