package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/nodemend/nodemend/internal/cli/render"
	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/config"
	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/server"
	"github.com/nodemend/nodemend/internal/server/api"
	"github.com/nodemend/nodemend/internal/server/nodecheck"
	"github.com/nodemend/nodemend/internal/step"
)

// serverPatience is how long check waits for a server that it can do without.
const serverPatience = 3 * time.Second

type checkFlags struct {
	nodecheck.Selection
	job            string
	checks         []string
	parallel       int
	timeout        time.Duration
	repair, asJSON bool
}

func checkCommand(s *site) *cobra.Command {
	cmd := &cobra.Command{
		Use: "check NODES", Short: "Run the read-only checks on some nodes now, with no drain", ValidArgsFunction: s.fromServer(nodeNames),
		Long: "Check GPUs, NVLinks, ports, the kernel log and mounts, beside running jobs and in either mode. Nothing is written to a node.\n" +
			"Only --repair and agents need a running server. The exit status is 0 only if every check passes on every node.",
		Example: "  nodemend check 'gpu-[1-64]'\n  nodemend check --partition gpu --checks gpu-count,ib-links\n  nodemend check --rack r7 --repair\n  nodemend check --job 4711",
	}
	var f checkFlags
	cmd.Flags().StringVar(&f.Rack, "rack", "", "a rack, in place of NODES")
	cmd.Flags().StringVar(&f.job, "job", "", "a job that runs or has just ended, in place of NODES")
	cmd.Flags().StringVar(&f.Partition, "partition", "", "a partition, in place of NODES")
	cmd.Flags().StringSliceVar(&f.checks, "checks", nil, "the checks to run, such as gpu-count,xids (default those that the policy uses)")
	cmd.Flags().IntVar(&f.parallel, "parallel", nodecheck.DefaultParallel, "how many nodes to ask at once")
	cmd.Flags().DurationVar(&f.timeout, "timeout", 0, "how long the checks may take in all (default no limit but each node's own)")
	cmd.Flags().BoolVar(&f.repair, "repair", false, "raise what fails as faults, for the running server's rules and limits")
	cmd.Flags().BoolVar(&f.asJSON, "json", false, "print JSON, with a row for each check on each node")
	completeFlag(cmd, "checks", cobra.FixedCompletions(nodecheck.ReadOnly(step.Builtin()), cobra.ShellCompDirectiveNoFileComp))
	s.completeSharedFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := f.read(args); err != nil {
			return err
		}
		c, err := s.config()
		if err != nil {
			return err
		}
		return f.run(cmd, c)
	}
	return cmd
}

// read takes the arguments, and checks the flags.
func (f *checkFlags) read(args []string) (err error) {
	switch {
	case len(args) == 0 && f.Rack == "" && f.Partition == "" && f.job == "":
		return errors.New("usage: nodemend check NODES, --job ID, --rack RACK or --partition PARTITION")
	case len(args) > 0 && f.job != "":
		return errors.New("give either NODES or --job")
	case f.parallel < 1 || f.parallel > nodecheck.MaxParallel:
		return fmt.Errorf("--parallel must be from 1 to %d", nodecheck.MaxParallel)
	case f.timeout < 0:
		return errors.New("--timeout must not be negative")
	case len(args) > 0:
		if f.Names, err = nodesIn(args); err != nil {
			return err
		} else if len(f.Names) == 0 {
			return errors.New("NODES names no node")
		}
	}
	return nil
}

func (f checkFlags) run(cmd *cobra.Command, c *config.Config) error {
	ctx := cmd.Context()
	running, noServer := findServer(ctx, c)
	switch {
	case noServer != nil && f.repair:
		return fmt.Errorf("no node was checked, since --repair needs the server: %w", noServer)
	case noServer != nil && c.Transport == config.TransportAgent:
		return fmt.Errorf("no node was checked, since only the server can call the agents: %w", noServer)
	}
	job, err := f.prepare(ctx, c, running)
	if err != nil {
		return err
	}
	var erase func()
	job.Progress, erase = checkProgress(cmd.ErrOrStderr(), len(job.Nodes))
	if f.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, f.timeout)
		defer cancel()
	}
	report := job.Run(ctx)
	erase()

	var raiseErr error
	switch failures := report.Failures(); {
	case cmd.Context().Err() != nil && f.repair:
		report.Notes = append(report.Notes, "Interrupted, so no fault was raised.")
	case f.repair && len(failures) > 0:
		var note string
		note, raiseErr = running.raise(cmd.Context(), failures)
		report.Notes = append(report.Notes, note)
	}
	if f.asJSON {
		err = printJSON(cmd.OutOrStdout(), report)
	} else {
		render.Check(forPeople(cmd), report)
	}
	if err = errors.Join(err, raiseErr); err == nil && report.Verdict != step.Pass {
		return errReported
	}
	return err
}

// prepare takes a nil server if none runs.
func (f checkFlags) prepare(ctx context.Context, c *config.Config, running *runningServer) (job nodecheck.Job, _ error) {
	policy, err := server.SitePolicy(c)
	if err != nil {
		return job, err
	}
	job.Policy, job.Parallel = policy.Checks(), f.parallel
	if job.Checks, err = nodecheck.Choose(policy, f.checks); err != nil {
		return job, err
	}
	responders, err := server.NewResponders(c)
	if err != nil {
		return job, err
	}
	var throughServer step.Func
	if running != nil {
		throughServer = running.client.Check
		learned, _ := running.client.Baselines(ctx) // without them, the nodes are still each other's peers
		job.Kinds = learned.Kinds
	}
	job.Connect = server.CheckConnector(c, responders, throughServer)
	// The responders' own poll also changes Kubernetes' cordons, which only the running server may do.
	slurm, err := server.Scheduler(c)
	if err != nil {
		return job, err
	}
	snapshot, err := slurm.Poll(ctx)
	if err != nil {
		return job, fmt.Errorf("no node was checked, since Slurm did not list its nodes (nodemend doctor says more): %w", err)
	}
	if f.job != "" {
		if f.Names, err = nodecheck.NodesOfJob(ctx, slurm, snapshot.Nodes, f.job); err != nil {
			return job, err
		}
	}
	var racks map[string][]string
	if f.Rack != "" {
		racks = racksOf(ctx, c, snapshot.Nodes, running)
	}
	job.Nodes, err = f.Pick(snapshot.Nodes, racks)
	return job, err
}

// racksOf gives the nodes of each rack. The server also knows racks by their GPUs and by labels.
func racksOf(ctx context.Context, c *config.Config, nodes []cluster.Node, running *runningServer) map[string][]string {
	racks := map[string][]string{}
	for _, n := range nodes {
		by := map[string]string{cluster.RackFromFile: c.RackOf[n.Name], cluster.RackFromTopology: n.Rack}
		for _, source := range c.RackSources {
			if rack := by[source]; rack != "" {
				racks[rack] = append(racks[rack], n.Name)
				break
			}
		}
	}
	if running == nil {
		return racks
	}
	fleet, _ := running.client.Fleet(ctx) // without it, a rack that only the server knows is refused
	for _, rack := range fleet.Racks {
		if rack.Name != "" {
			racks[rack.Name] = rack.Nodes
		}
	}
	return racks
}

type runningServer struct {
	client   *api.Client
	observes bool
}

func findServer(ctx context.Context, c *config.Config) (*runningServer, error) {
	client, err := api.ClientOf(c)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, serverPatience)
	defer cancel()
	status, err := client.Status(ctx)
	if err != nil {
		return nil, err
	}
	return &runningServer{client, status.Mode == "observe"}, nil
}

// raise hands the failures to the server, and says what came of it.
func (s *runningServer) raise(ctx context.Context, failures []nodecheck.Row) (string, error) {
	raised, err := s.client.Repair(ctx, whoAsks(), failures)
	switch count := text.Count(raised, "failure"); {
	case err != nil:
		return fmt.Sprintf("Raised only %d of %s.", raised, text.Count(len(failures), "failure")), fmt.Errorf("--repair: %w", err)
	case s.observes:
		return fmt.Sprintf("Raised %s, but only observed: nodemend is in observe mode, and changes nothing. nodemend incidents shows what it would do.", count), nil
	default:
		return fmt.Sprintf("Raised %s, for the rules and limits to decide on. To follow: nodemend incidents --watch", count), nil
	}
}

// checkProgress keeps one line of a terminal up to date, until erase. Anything else gets nothing.
func checkProgress(w io.Writer, nodes int) (update func(read, checked int), erase func()) {
	if !isTerminal(w) {
		return func(int, int) {}, func() {}
	}
	w = unescaped(w)
	const eraseLine = "\r\x1b[K"
	update = func(read, checked int) {
		fmt.Fprintf(w, "%s%s: %d read, %d checked", eraseLine, text.Count(nodes, "node"), read, checked)
	}
	update(0, 0)
	return update, func() { fmt.Fprint(w, eraseLine) }
}
