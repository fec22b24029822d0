package source

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"strings"
	"time"

	"github.com/nodemend/nodemend/internal/lib/proc"
	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/policy/check"
	"github.com/nodemend/nodemend/rules"
)

// VerifyCommand is the hidden command under "nodemend serve" that must call AnswerVerify.
const VerifyCommand = "verify-policy"

const (
	verifyLimit     = time.Minute
	maxVerifyMemory = 512 << 20
	maxFindingsText = 16 << 10
	exitOutOfMemory = 3
)

// errNoVerdict is wrapped when the checks did not finish, which may be the machine's doing.
var errNoVerdict = errors.New("its checks and tests did not finish")

type verifyRequest struct {
	Snapshot *snapshot
	Options  rules.Options
}

type verifyAnswer struct {
	Loads, Passed, Untested bool
	Findings                string
}

// onlyLoadsError holds the findings of a revision that could be run.
type onlyLoadsError string

func (e onlyLoadsError) Error() string { return string(e) }

// verify runs the checks and tests in a process of their own, since a goroutine can be neither
// stopped nor kept from taking all memory.
func verify(ctx context.Context, files *snapshot, options rules.Options, limit time.Duration) (untested bool, err error) {
	self, err := os.Executable()
	if err != nil {
		return false, fmt.Errorf("%w: %w", errNoVerdict, err)
	}
	request, err := json.Marshal(verifyRequest{files, options})
	if err != nil {
		return false, err
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	out, err := proc.Run(ctx, proc.Cmd{Argv: []string{self, "serve", VerifyCommand}, Env: []string{"GOMAXPROCS=2"}, Stdin: request})
	var answer verifyAnswer
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return false, fmt.Errorf("%w within %s", errNoVerdict, text.Duration(limit))
	case err != nil:
		return false, fmt.Errorf("%w: %w", errNoVerdict, err)
	case out.Exit == exitOutOfMemory:
		return false, fmt.Errorf("its checks and tests need more than %d MiB of memory", maxVerifyMemory>>20)
	case out.Exit != 0 || json.Unmarshal(out.Stdout, &answer) != nil:
		said, _, _ := strings.Cut(string(out.Stderr), "\n")
		return false, fmt.Errorf("%w: exit status %d: %s", errNoVerdict, out.Exit, text.Line(said, 300))
	case !answer.Passed && answer.Loads:
		return false, onlyLoadsError(answer.Findings)
	case !answer.Passed:
		return false, errors.New(answer.Findings)
	}
	return answer.Untested, nil
}

// AnswerVerify is the whole work of the process that checks and tests a revision for the server.
func AnswerVerify(in io.Reader, out io.Writer) error {
	debug.SetMemoryLimit(maxVerifyMemory * 3 / 4) // so that garbage does not count
	go exitIfOutOfMemory()
	var request verifyRequest
	if err := json.NewDecoder(in).Decode(&request); err != nil {
		return err
	}
	if request.Snapshot == nil {
		return errors.New("the request holds no policy")
	}
	report := check.Check(request.Snapshot.fs(), request.Options)
	answer := verifyAnswer{Loads: report.Suite.Policy() != nil, Passed: true, Untested: len(report.Scenarios) == 0}
	if _, err := report.Verify(); err != nil {
		answer.Passed = false
		answer.Findings = text.Excerpt(err.Error(), maxFindingsText)
	}
	return json.NewEncoder(out).Encode(answer)
}

func exitIfOutOfMemory() {
	samples := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/memory/classes/heap/stacks:bytes"}}
	for range time.Tick(10 * time.Millisecond) {
		metrics.Read(samples)
		if samples[0].Value.Uint64()+samples[1].Value.Uint64() > maxVerifyMemory {
			os.Exit(exitOutOfMemory)
		}
	}
}
