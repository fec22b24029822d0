// Package demo runs the real server against a simulated cluster, and narrates what it does.
package demo

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"time"

	"github.com/prometheus/alertmanager/template"
	"github.com/rs/zerolog"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/cli/render"
	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/config"
	"github.com/nodemend/nodemend/internal/server"
	"github.com/nodemend/nodemend/internal/server/api"
	"github.com/nodemend/nodemend/internal/sim"
	"github.com/nodemend/nodemend/internal/step"
)

const (
	nodes     = 72
	deadline  = 25 * time.Second
	lookEvery = 50 * time.Millisecond
)

type demo struct {
	out     io.Writer
	world   *sim.Cluster
	address string
	token   string
	client  *api.Client
}

// Run plays the demo. It listens on loopback only, and removes its store afterwards.
func Run(ctx context.Context, out io.Writer) error {
	c, err := config.Default()
	if err != nil {
		return err
	}
	if c.DataDir, err = os.MkdirTemp("", "nodemend-demo-"); err != nil {
		return err
	}
	defer os.RemoveAll(c.DataDir)
	c.Enforce, c.Listen, c.Slurm.Poll = true, "127.0.0.1:0", 250*time.Millisecond

	ctx, stop := context.WithTimeout(ctx, deadline)
	defer stop()
	world := sim.New(sim.Settings{Nodes: nodes, Boot: 2 * time.Second, ResumeTimeout: time.Minute}, time.Now)
	running, err := server.New(ctx, c, &server.Responders{Executor: world.Executor(step.Builtin(), time.Minute)}, zerolog.Nop())
	if err != nil {
		return err
	}
	stopped := make(chan error)
	go func() { stopped <- running.Run(ctx) }()
	err = demo{out: out, world: world, address: running.Addr(), client: api.NewClient(running.Addr(), "")}.play(ctx)
	stop()
	return errors.Join(err, <-stopped)
}

func (d demo) play(ctx context.Context) error {
	fmt.Fprintf(d.out, "This is a SIMULATED cluster of %d GPU nodes: Slurm, the hardware and the cloud are not real.\n"+
		"The webhook, the store, the default policy and the controller are.\n", nodes)
	for _, scene := range []func(context.Context) error{d.saveJob, d.report, d.mend, d.storm} {
		if err := scene(ctx); err != nil {
			return fmt.Errorf("the demo did not finish: %w", err)
		}
	}
	fmt.Fprintln(d.out, "\nThat was a simulation. To see it on the web page: nodemend demo --web\nTo observe your own cluster, start with: nodemend init DIR")
	return nil
}

func (d demo) saveJob(ctx context.Context) error {
	const job = "4711"
	fmt.Fprintln(d.out, "\n1. A GPU falls off the bus on gpu-31, under a training job of 4 nodes. The job would hang until its time limit.")
	d.world.Submit(sim.JobSpec{ID: job, User: "ada", Nodes: []string{"gpu-29", "gpu-30", "gpu-31", "gpu-32"}, Length: 24 * time.Hour})
	d.world.Script("gpu-31", offTheBus.check, offTheBus.script)
	if err := d.alert(ctx, "gpu-31", offTheBus.labels); err != nil {
		return err
	}
	printed := 0
	return await(ctx, func() (bool, error) {
		account, err := d.client.ExplainJob(ctx, job)
		if err != nil || len(account.Recoveries) == 0 {
			return false, err
		}
		r := account.Recoveries[0]
		d.print(slices.DeleteFunc(slices.Clone(r.Timeline[printed:]), func(e bus.Entry) bool { return e.Kind == bus.KindAction }), r.HitAt)
		printed = len(r.Timeline)
		if r.State == bus.JobRunning {
			fmt.Fprintf(d.out, "   The job is saved: it ran again %.1fs after the alert. Its owner can ask: nodemend explain --job %s\n", r.Downtime().Seconds(), job)
		}
		return r.State == bus.JobRunning, nil
	})
}

func (d demo) report(ctx context.Context) error {
	fmt.Fprintln(d.out, "\n2. Meanwhile, on gpu-31: a reboot would only hide that fault, so the host is reported.")
	return d.follow(ctx, "gpu-31", bus.Replacing)
}

func (d demo) mend(ctx context.Context) error {
	fmt.Fprintln(d.out, "\n3. An InfiniBand port goes down on gpu-7, under a running job. Only a reboot brings it back.")
	d.world.Script("gpu-7", portDown.check, portDown.script)
	d.world.StartJob("gpu-7", 2*time.Second)
	if err := d.alert(ctx, "gpu-7", portDown.labels); err != nil {
		return err
	}
	return d.follow(ctx, "gpu-7", bus.Closed)
}

func (d demo) storm(ctx context.Context) error {
	const stormSize = 30
	fmt.Fprintf(d.out, "\n4. A broken exporter calls %d healthy nodes unhealthy. The limits hold the storm back.\n", stormSize)
	if err := d.alert(ctx, fmt.Sprintf("gpu-[%d-%d]", nodes-stormSize+1, nodes), falseAlarm.labels); err != nil {
		return err
	}
	return await(ctx, func() (bool, error) {
		status, err := d.client.Status(ctx)
		if err != nil || len(status.Held) == 0 || status.Incidents[bus.Working] > 0 {
			return false, err
		}
		fmt.Fprintf(d.out, "   %d were drained, passed their checks and are back. %d were not touched.\n\n$ nodemend status\n",
			stormSize-status.Held[0].Count, status.Held[0].Count)
		render.Status(d.out, status, time.Now())
		return true, nil
	})
}

// alert posts one group to the webhook, as Alertmanager would.
func (d demo) alert(ctx context.Context, hostlist string, labels template.KV) error {
	names, err := cluster.Expand(hostlist)
	if err != nil {
		return err
	}
	var group template.Data
	for _, name := range names {
		alert := template.Alert{Status: string(bus.Firing), StartsAt: time.Now(), Labels: labels.Remove(nil)}
		alert.Labels["node"] = name
		group.Alerts = append(group.Alerts, alert)
	}
	body, err := json.Marshal(group)
	if err != nil {
		return err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://"+d.address+"/webhooks/alertmanager", bytes.NewReader(body))
	if err != nil {
		return err
	}
	req.Header.Set("Authorization", "Bearer "+d.token)
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return fmt.Errorf("the webhook answered %s", resp.Status)
	}
	return nil
}

// follow prints the node's timeline as it grows, until its incident reaches the state.
func (d demo) follow(ctx context.Context, node string, until bus.State) error {
	printed := 0
	return await(ctx, func() (bool, error) {
		if all, err := d.client.Incidents(ctx, "all", false); err != nil || len(all) == 0 || all[len(all)-1].Node != node {
			return false, err
		}
		account, err := d.client.Explain(ctx, node)
		if err != nil {
			return false, err
		}
		d.print(account.Timeline[printed:], account.OpenedAt)
		printed = len(account.Timeline)
		return account.State == until, nil
	})
}

func (d demo) print(entries []bus.Entry, since time.Time) {
	for _, entry := range entries {
		fmt.Fprintf(d.out, "   %4.1fs  %-7s %s\n", entry.At.Sub(since).Seconds(), entry.Kind, render.Entry(entry))
	}
}

func await(ctx context.Context, done func() (bool, error)) error {
	for {
		if finished, err := done(); finished || err != nil {
			return err
		}
		select {
		case <-time.After(lookEvery):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
