package probe

import (
	"context"
	"errors"
	"strings"
	"time"
)

// Host is the way to one node. It is safe for concurrent use. Every call may cost a connection.
type Host interface {
	// Run runs a program to its end. An exit status other than 0 is no error.
	Run(ctx context.Context, c Command) (Output, error)
	// ReadFiles reads the files that match the patterns, whose only wildcard is *, and returns
	// them by path. A file that cannot be read is left out.
	ReadFiles(ctx context.Context, patterns ...string) (map[string]string, error)
}

// Command is one run of a program on the node, with no shell.
type Command struct {
	Argv []string
	Root bool
	// Limit is enforced on the node, so that a hung program can be told from a silent node.
	Limit time.Duration
}

// String gives the command as a person would type it.
func (c Command) String() string {
	if c.Root {
		return "sudo " + strings.Join(c.Argv, " ")
	}
	return strings.Join(c.Argv, " ")
}

// Output is what a program wrote, and how it ended.
type Output struct {
	Stdout, Stderr string
	Exit           int
}

// exitNotFound is the shell's status for a program that is not installed.
const exitNotFound = 127

// Text gives both streams together.
func (o Output) Text() string {
	if o.Stderr == "" {
		return strings.TrimSpace(o.Stdout) // which is not copied
	}
	return strings.TrimSpace(strings.TrimSpace(o.Stdout) + "\n" + o.Stderr)
}

// The errors of a Host. After any other, the program may or may not have run.
var (
	// ErrUnreachable means that the node did not answer, or stopped. The program may have run.
	ErrUnreachable = errors.New("the node does not answer")
	// ErrHung means that the node answers, but the program outlasted its limit.
	ErrHung = errors.New("the program hangs")
	// ErrRefused means that the program did not run, since root was refused.
	ErrRefused = errors.New("sudo was refused")
	// ErrUnusable means that the program did not run, since the Host itself is set up wrongly.
	ErrUnusable = errors.New("the transport cannot be used")
)

// MissingError means that the program did not run, since it or one that it needs is not installed.
type MissingError struct{ Program string }

func (e MissingError) Error() string { return e.Program + " is not installed on the node" }

// NeverRan reports whether err, from a Host, proves that the program changed nothing.
func NeverRan(err error) bool {
	return errors.Is(err, ErrRefused) || errors.Is(err, ErrUnusable) || errors.As(err, new(MissingError))
}
