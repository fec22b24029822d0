package node

import (
	"cmp"
	"context"
	"crypto/rand"
	"strconv"
	"strings"
	"time"

	"github.com/nodemend/nodemend/internal/probe"
	"github.com/nodemend/nodemend/internal/probe/frame"
)

// batchSlack is what a batch gets on top of the limit of its slowest program.
const batchSlack = 10 * time.Second

// batchScript takes runScript, and then for each program a count and that many arguments for it. They run
// in turn, and the marks on stderr say which program wrote what there. It is one line with no "!", as runScript is.
const batchScript = `script=$1; shift; ` +
	`while test $# -gt 0; do count=$1 words=; shift; echo "$1" >&2; ` +
	`i=1; while test $i -le $count; do words="$words \"\${$i}\""; i=$((i + 1)); done; ` +
	`eval "sh -c \"\$script\" nodemend-run $words"; shift $count; done`

// Answer is what [probe.Host.Run] gave for one program.
type Answer struct {
	Output probe.Output
	Err    error
}

// Host returns the way to one node.
func (r *Responder) Host(node string) probe.Host { return r.host(node) }

// RunAll runs programs that change nothing over one connection, each as Host's Run would. It gives the
// answers of those that ended, which are the first ones, and the error that kept the rest from ending.
func (r *Responder) RunAll(ctx context.Context, node string, commands []probe.Command) ([]Answer, error) {
	batch := probe.Command{Argv: []string{"sh", "-c", batchScript, "nodemend-batch", runScript}}
	marks := make([]string, len(commands))
	for i, c := range commands {
		marks[i] = rand.Text()
		args := frame.Argv(runScript, marks[i], c)[4:]
		batch.Argv = append(append(batch.Argv, strconv.Itoa(len(args))), args...)
		batch.Limit = max(batch.Limit, c.Limit+batchSlack)
	}
	all, err := r.host(node).Run(ctx, batch)
	var answers []Answer
	stdout, stderr := all.Stdout, all.Stderr
	for i, c := range commands {
		body, ending, whole := frame.Cut(marks[i], stdout)
		if !whole {
			return answers, cmp.Or(err, frame.ErrGarbled)
		}
		stdout = stdout[len(body):]
		_, stderr, _ = strings.Cut(stderr, marks[i]+"\n")
		out := probe.Output{Stdout: body, Stderr: stderr}
		if i+1 < len(marks) {
			out.Stderr, _, _ = strings.Cut(stderr, marks[i+1]+"\n")
		}
		out, err := finish(c, ending, out)
		answers = append(answers, Answer{out, err})
	}
	return answers, nil
}
