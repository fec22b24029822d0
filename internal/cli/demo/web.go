package demo

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/rs/zerolog"

	"github.com/nodemend/nodemend/internal/config"
	"github.com/nodemend/nodemend/internal/server"
	"github.com/nodemend/nodemend/internal/server/api"
	"github.com/nodemend/nodemend/internal/sim"
	"github.com/nodemend/nodemend/internal/step"
)

const (
	// DefaultNodes is four racks.
	DefaultNodes = nodes
	minNodes     = 8
	maxNodes     = 10_000
	rackSize     = 18
)

// Web serves the page on a simulated cluster until ctx ends. Anyone who can connect may read it.
func Web(ctx context.Context, out io.Writer, listen string, size int) error {
	if size < minNodes || size > maxNodes {
		return fmt.Errorf("--nodes is %d; want %d to %d", size, minNodes, maxNodes)
	}
	dir, err := os.MkdirTemp("", "nodemend-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	file, token := filepath.Join(dir, config.FileName), rand.Text()
	if err := errors.Join(os.WriteFile(filepath.Join(dir, "token"), []byte(token), 0o600), writeConfig(file, "127.0.0.1:0")); err != nil {
		return err
	}
	c, err := config.Load(file)
	if err != nil {
		return err
	}
	c.Listen = listen
	c.Slurm.Poll = time.Second + time.Duration(size)*time.Millisecond

	ctx, stop := context.WithCancel(ctx)
	defer stop()
	if err := writeHistory(ctx, c, size); err != nil {
		return fmt.Errorf("the demo's past could not be played: %w", err)
	}
	world := sim.New(settingsOf(size, 2*time.Second), time.Now)
	running, err := server.New(ctx, c, &server.Responders{Executor: world.Executor(step.Builtin(), time.Minute)}, zerolog.Nop())
	if err != nil {
		return fmt.Errorf("%w (--listen takes another address)", err)
	}
	stopped := make(chan error)
	go func() {
		err := running.Run(ctx)
		stop()
		stopped <- err
	}()
	// With the port that was taken, for the CLI.
	if err = writeConfig(file, running.Addr()); err == nil {
		fmt.Fprintf(out, "This is a SIMULATED cluster of %d GPU nodes: Slurm, the hardware and the cloud are not real.\n\n"+
			"  The page:              http://%s/\n  To act on it:          sign in with %s\n"+
			"  To try its commands:   export NODEMEND_CONFIG=%s\n\nCtrl-C ends it.\n", size, running.Addr(), token, file)
		d := demo{out: out, world: world, address: running.Addr(), token: token, client: api.NewClient(running.Addr(), token)}
		err = shift{d, size}.play(ctx)
	}
	if ctx.Err() != nil {
		err = nil
	}
	stop()
	return errors.Join(err, <-stopped)
}

func writeConfig(file, listen string) error {
	const form = "mode: enforce\nlisten: %q\nauth: {webhook_token_file: token, operator_token_file: token}\nweb: {open: true}\n"
	return os.WriteFile(file, fmt.Appendf(nil, form, listen), 0o600)
}

func settingsOf(size int, boot time.Duration) sim.Settings {
	return sim.Settings{Nodes: size, Racks: racks(size), GPUs: 4, Boot: boot, ResumeTimeout: time.Minute + 2*boot}
}

func racks(size int) map[string][]string {
	byName := map[string][]string{}
	for i := range size {
		name := fmt.Sprintf("r%d", i/rackSize+1)
		byName[name] = append(byName[name], nodeName(i))
	}
	return byName
}

func nodeName(index int) string { return fmt.Sprintf("gpu-%d", index+1) }
