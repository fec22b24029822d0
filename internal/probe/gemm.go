package probe

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/step"
)

func init() {
	register(step.Definition{
		Name:      step.GEMM,
		Needs:     needsOfLoad(toolGEMM),
		Baselines: []string{keyGPUs},
	}, probe{load: (*visit).gemm})
}

var gflopsReading = regexp.MustCompile(`GFlops:\s*([^\s,]*)`)

func (v *visit) gemm() loadTest {
	policy := v.req.Checks.GEMM
	test := loadTest{timeout: policy.Timeout, obstacle: v.needsGPUs()}
	switch {
	case policy.Timeout <= 0:
		test.obstacle = v.notInPolicy("gemm")
	case test.obstacle == nil:
		program := v.opts.tool(toolGEMM)
		test.load = load{argv: []string{program, "--time_to_run", wholeSeconds(policy.Duration), "--adapters"}, mode: strconv.Itoa(*v.sku.GPUs), needs: program}
		test.judge = func(run runReport, retest bool) step.Result { return v.judgeGEMM(test, run, retest) }
	}
	return test
}

func (v *visit) judgeGEMM(test loadTest, run runReport, retest bool) step.Result {
	var speeds []float64
	var lines []string
	for gpu := range *v.sku.GPUs {
		tflops, ok := parseGEMM(run.output(gpu), v.req.Node, gpu)
		exit, exited := run.exit(gpu)
		if !ok || !exited || exit != 0 {
			v.keepOutput(test.load, run, gpu)
			if !exited && run.timedOut() {
				return step.Resultf(step.Unknown, "ubergemm did not end in %s on GPU %d", text.Duration(test.timeout), gpu)
			}
			return unfamiliar(Command{Argv: []string{"ubergemm", "--adapters", strconv.Itoa(gpu)}}, Output{Stdout: run.output(gpu), Exit: exit})
		}
		speeds = append(speeds, tflops)
		lines = append(lines, fmt.Sprintf("GPU %d: %.1f TFLOPS", gpu, tflops))
	}
	v.keepNote(strings.Join(test.load.argv, " ")+" N", lines...)
	return v.judgeSpeeds(v.gemmSpeeds(speeds), retest)
}

// parseGEMM takes ubergemm's own output, or the table that Azure's wrapper makes of it.
func parseGEMM(output, node string, gpu int) (tflops float64, ok bool) {
	var readings []string
	if _, table, isTable := strings.Cut(output, "hostname,gpu0_gflops"); isTable {
		readings = gemmCell(table, node, gpu)
	} else {
		_, afterTuning, _ := strings.Cut(output, "starting")
		for _, m := range gflopsReading.FindAllStringSubmatch(afterTuning, -1) {
			readings = append(readings, m[1])
		}
	}
	for _, reading := range readings {
		gflops, ok := parseAmount(reading)
		if !ok {
			return 0, false
		}
		tflops += gflops / 1000 / float64(len(readings))
	}
	return tflops, tflops > 0 // the wrapper prints 0 for no reading
}

// gemmCell takes the only row whatever its name, since a host's name need not be Slurm's.
func gemmCell(table, node string, gpu int) []string {
	rows := strings.Split(strings.TrimSpace("gpu0_gflops"+table), "\n")
	for _, row := range rows[1:] {
		cells := strings.Split(strings.TrimSpace(row), ",")
		if (cells[0] == node || len(rows) == 2) && len(cells) == strings.Count(rows[0], ",")+2 && gpu+1 < len(cells) {
			return cells[gpu+1 : gpu+2]
		}
	}
	return nil
}
