package agent

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/nodemend/nodemend/internal/proc"
	"github.com/nodemend/nodemend/internal/text"
	"github.com/nodemend/nodemend/responders/node"
)

const readLimit = 15 * time.Second

// The scripts take the same arguments and print the same frames as those that the probes send, so a
// host_command sees one kind of command only.
const (
	frameScript = `mark=$1 limit=$2; shift 3; echo "$mark"; timeout -k 2 "$limit" "$@" </dev/null; printf "\n%s exit %s\n" "$mark" "$?"`
	readScript  = `mark=$1; shift; IFS=; for pattern do for file in $pattern; do ` +
		`if test -f "$file"; then cat "$file"; printf "%s %s %s%s" "$mark" "$?" "$file" "$mark"; fi; done; done`
)

// probes runs steps on the host, exactly as the controller would over ssh.
func (c *Config) probes() *node.Responder {
	command := c.HostCommand
	if len(command) == 0 {
		command = []string{"/bin/sh", "-c", `eval "exec $2"`, "nodemend-agent"}
	}
	return node.New(node.Settings{SSH: command, Azure: c.Azure, Tools: c.Tools})
}

// readFiles reads the host's files that match the patterns. One that cannot be read is left out.
func (c *Config) readFiles(ctx context.Context, patterns ...string) (map[string]string, error) {
	if len(c.HostCommand) > 0 {
		return c.readThroughCommand(ctx, patterns)
	}
	// This runs twice a second beside users' jobs, so it starts no process.
	files := map[string]string{}
	for _, pattern := range patterns {
		paths, err := filepath.Glob(pattern)
		if err != nil {
			return nil, err
		}
		for _, path := range paths {
			if data, err := os.ReadFile(path); err == nil {
				files[path] = string(data)
			}
		}
	}
	return files, nil
}

func (c *Config) readThroughCommand(ctx context.Context, patterns []string) (map[string]string, error) {
	ctx, cancel := context.WithTimeout(ctx, readLimit)
	defer cancel()
	frame, mark := rand.Text(), rand.Text()
	words := append([]string{"sh", "-c", frameScript, "nodemend-run", frame, "10", "self", "sh", "-c", readScript, "nodemend-read", mark}, patterns...)
	// Neither the scripts nor the patterns hold a single quote.
	out, err := proc.Run(ctx, proc.Cmd{Argv: slices.Concat(c.HostCommand, []string{c.Node, "'" + strings.Join(words, "' '") + "'"})})
	if err != nil {
		return nil, fmt.Errorf("host_command: %w", err)
	}
	_, body, _ := strings.Cut(string(out.Stdout), frame+"\n")
	body, _, whole := strings.Cut(body, "\n"+frame+" exit 0\n")
	if !whole {
		return nil, errors.New("host_command gave no whole answer: " + text.Line(string(out.Stderr), 200))
	}
	files := map[string]string{}
	for parts := strings.Split(body, mark); len(parts) > 2; parts = parts[2:] {
		if path, read := strings.CutPrefix(parts[1], " 0 "); read {
			files[path] = parts[0]
		}
	}
	return files, nil
}
