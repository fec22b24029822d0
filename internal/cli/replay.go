package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/server"
	"github.com/nodemend/nodemend/internal/sim/backtest"
)

// replayFlags say which history is replayed, and on what.
type replayFlags struct {
	*periodFlags
	events, nodes string
	takes         []string
}

func addReplayFlags(cmd *cobra.Command) *replayFlags {
	f := &replayFlags{periodFlags: addPeriodFlags(cmd)}
	cmd.Flags().StringVar(&f.events, "events", "", "a `file` of events, or one from history export; - is standard input")
	cmd.Flags().StringVar(&f.nodes, "nodes", "", "the cluster's size, or its nodes as a hostlist; a recorded run has its own")
	cmd.Flags().StringSliceVar(&f.takes, "takes", nil, "how long steps take where nothing is recorded, such as `reboot=15m,checks=1m`")
	return f
}

// replay runs the history through each of the policies that the arguments name.
func (f *replayFlags) replay(cmd *cobra.Command, s *site, decisions bool, names ...string) ([]*backtest.Result, *policyVersions, error) {
	options, err := f.options()
	if err != nil {
		return nil, nil, err
	}
	versions, c, err := s.loadVersions(cmd.Context(), names)
	if err != nil {
		return nil, nil, err
	}
	options.Decisions, options.Settings = decisions, server.CoreSettings(c)
	setGCPercent(replayGCPercent)
	history, err := f.history(cmd, s)
	if err != nil {
		return nil, nil, err
	}
	results, err := backtest.Run(cmd.Context(), history, options, versions.policies...)
	if err != nil {
		return nil, nil, err
	}
	for _, warning := range results[len(results)-1].Warnings {
		cmd.PrintErrln("warning:", text.Printable(warning))
	}
	return results, versions, nil
}

func (f *replayFlags) options() (o backtest.Options, err error) {
	if o.Takes, err = backtest.ParseTakes(f.takes); err != nil || f.nodes == "" {
		return o, err
	}
	if strings.Trim(f.nodes, "0123456789,.-_ ") != "" {
		if o.Names, err = cluster.Expand(f.nodes); err != nil {
			err = fmt.Errorf("--nodes: %w", err)
		}
		return o, err
	}
	if o.Nodes, err = strconv.Atoi(f.nodes); err != nil || o.Nodes < 1 || o.Nodes > backtest.MaxNodes {
		return o, fmt.Errorf("--nodes is %.40q; want a number from 1 to %d, or a hostlist such as gpu-[1-400]", f.nodes, backtest.MaxNodes)
	}
	return o, nil
}

func (f *replayFlags) history(cmd *cobra.Command, s *site) (*backtest.History, error) {
	switch err := f.check(cmd); {
	case err != nil:
		return nil, err
	case f.events != "" && (f.prometheus.URL != "" || cmd.Flags().Changed("since") || cmd.Flags().Changed("until")):
		return nil, errors.New("a file is replayed whole, so --events goes with none of --prometheus, --since and --until")
	case f.prometheus.URL != "":
		return f.readAlerts(cmd.Context())
	case f.events == standardStream:
		return backtest.ReadFile(cmd.Context(), "standard input", cmd.InOrStdin())
	case f.events == "":
		return f.recordedHistory(cmd, s)
	}
	file, err := os.Open(f.events)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return backtest.ReadFile(cmd.Context(), f.events, file)
}

func (f *replayFlags) recordedHistory(cmd *cobra.Command, s *site) (*backtest.History, error) {
	client, err := s.client()
	if err != nil {
		return nil, err
	}
	lines, w := io.Pipe()
	exported := make(chan error, 1)
	go func() {
		exported <- client.Export(cmd.Context(), w, f.since, f.until, false)
		w.Close()
	}()
	history, err := backtest.ReadFile(cmd.Context(), "nodemend's history of that period", lines)
	lines.Close()
	if failure := <-exported; failure != nil && !errors.Is(failure, io.ErrClosedPipe) {
		return nil, fmt.Errorf("%w; for history from elsewhere, give --events FILE or --prometheus URL", failure)
	}
	return history, err
}
