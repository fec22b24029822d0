package agent

import (
	"context"
	"slices"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/probe"
	"github.com/nodemend/nodemend/internal/step"
)

// The alerts about what only sysfs shows.
const (
	alertNarrowLink = "PCIeLinkNarrow"
	alertHostMemory = "HostMemoryError"
)

// looksPerHardware spaces out the reads of PCIe widths and memory errors, which need no haste.
const looksPerHardware = 20

// watchSysfs reads the ports and the GPUs together, since each read may cost a host_command.
func (a *agent) watchSysfs(ctx context.Context) {
	reader := probe.LinkReader{Read: func(patterns ...string) (map[string]string, error) { return a.readFiles(ctx, patterns...) }}
	flaps, gpus := &probe.DropLog{}, newBusWatch(a.Every.GPUs)
	var looks int
	var failing, wasNarrow bool
	repeat(ctx, a.Every.Links, nil, func() {
		patterns := probe.GPUBusFiles()
		hardware := looks%looksPerHardware == 0 && !a.booting(time.Now())
		looks++
		if hardware {
			patterns = slices.Concat([]string{probe.MemoryFiles}, probe.WidthFiles(), patterns)
		}
		files, err := reader.Files(patterns...)
		if err != nil && !failing && ctx.Err() == nil {
			a.log.Warn().Err(err).Msg("the RDMA ports and the GPUs' PCI links cannot be read")
		}
		failing = err != nil
		if failing {
			return
		}
		now := time.Now()
		if gpus.lostOne(files, now) {
			wake(a.lookAtGPUs)
		}
		a.judgePorts(files, flaps, now)
		if hardware {
			a.judgeMemory(files)
			wasNarrow = a.judgeWidths(files, wasNarrow)
		}
	})
}

// judgeWidths raises a link that is narrow at two looks in a row, since a reset trains it anew.
func (a *agent) judgeWidths(files map[string]string, wasNarrow bool) (isNarrow bool) {
	checks := a.baselines.Load()
	switch narrow, shown := probe.NarrowLinks(files, &checks.SKUs[0]); {
	case slices.Contains(checks.Skip, step.PCIeWidth), shown && len(narrow) == 0:
		a.journal.settle(alertNarrowLink, nil)
	case len(narrow) > 0:
		if wasNarrow {
			a.journal.settle(alertNarrowLink, []bus.Event{{Name: alertNarrowLink, Summary: narrow[0]}})
		}
		return true
	}
	return false
}

func (a *agent) judgeMemory(files map[string]string) {
	switch result := probe.JudgeHostMemory(files); {
	case slices.Contains(a.baselines.Load().Skip, step.HostMemory), result.Verdict == step.Pass:
		a.journal.settle(alertHostMemory, nil)
	case result.Verdict == step.Fail:
		a.journal.settle(alertHostMemory, []bus.Event{{Name: alertHostMemory, Summary: result.Summary}})
	}
}
