package cli

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/nodemend/nodemend/internal/config"
	"github.com/nodemend/nodemend/internal/config/connect"
	"github.com/nodemend/nodemend/internal/lib/httpurl"
	"github.com/nodemend/nodemend/internal/server"
	"github.com/nodemend/nodemend/rules"
)

// neighbour is a program on this machine whose configuration connect edits.
type neighbour struct {
	name, file string
	// usualFiles and units are as the common packages have them.
	usualFiles, units []string
	plan              func(file string, site connect.Site) (*connect.Edit, error)
	edit              *connect.Edit
}

func connectCommand(s *site) *cobra.Command {
	cmd := &cobra.Command{
		Use: "connect", Short: "Add nodemend to this machine's Alertmanager and Prometheus, and start its service", Args: arguments(0, 0),
		Long: "Add nodemend's routes, receiver and token to Alertmanager's configuration, and its alerting rules and\n" +
			"a scrape job to Prometheus's. Each file is kept as FILE.before-nodemend. It is safe to repeat.\n" +
			"Where they are systemd services with their files in /etc, it reloads them, and starts nodemend's own\n" +
			"service if that only observes. With neither file named, it looks for both in /etc.",
		Example: "  sudo nodemend connect\n  nodemend connect --alertmanager monitoring/alertmanager.yml --url http://scheduler:9780 --dry-run",
	}
	neighbours := []*neighbour{
		{name: "Alertmanager", plan: connect.Alertmanager, units: []string{"alertmanager", "prometheus-alertmanager"},
			usualFiles: []string{etc + "/alertmanager/alertmanager.yml", etc + "/prometheus/alertmanager.yml"}},
		{name: "Prometheus", plan: connect.Prometheus, units: []string{"prometheus"}, usualFiles: []string{etc + "/prometheus/prometheus.yml"}},
	}
	cmd.Flags().StringVar(&neighbours[0].file, "alertmanager", "", "Alertmanager's configuration `file`")
	cmd.Flags().StringVar(&neighbours[1].file, "prometheus", "", "Prometheus's configuration `file`")
	address := cmd.Flags().String("url", "", "nodemend's address as they reach it (default from listen)")
	onCall := cmd.Flags().String("on-call", "", "the `receiver` that pages people (default that of the root route)")
	dryRun := cmd.Flags().Bool("dry-run", false, "say what would be added, and change nothing")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		c, err := s.writtenConfig()
		if err != nil {
			return err
		}
		site, err := siteToConnect(c, *address)
		if err != nil {
			return err
		}
		site.OnCall = *onCall
		found, err := planEdits(neighbours, site)
		if err != nil {
			return err
		}
		if *dryRun {
			for _, n := range found {
				n.describe(cmd, "would gain")
			}
			return nil
		}
		return connectAll(cmd, s, c, found)
	}
	return cmd
}

func siteToConnect(c *config.Config, address string) (site connect.Site, err error) {
	if address == "" {
		if c.TLS.On() {
			return site, errors.New("with tls, give --url https://NAME:PORT, with a name that the certificate has")
		}
		host, port, _ := net.SplitHostPort(c.Listen) // the configuration has checked it
		if host == "" || net.ParseIP(host).IsUnspecified() {
			host = "127.0.0.1"
		}
		address = "http://" + net.JoinHostPort(host, port)
	}
	site.URL, site.CAFile = strings.TrimSuffix(address, "/"), c.TLS.CAFile
	if u, ok := httpurl.Parse(site.URL); !ok || u.Path != "" {
		return site, fmt.Errorf("--url is %.100q; want one such as http://scheduler:9780", address)
	}
	if site.Token, err = c.WebhookToken.First(); err != nil {
		return site, err
	}
	_, outline := rules.Inspect(server.PolicyFiles(c.PolicyDir, c))
	for _, alias := range outline.Aliases {
		site.Aliases = append(site.Aliases, alias.From)
	}
	return site, outline.Mistakes.Err()
}

// planEdits reads every file before any is written.
func planEdits(neighbours []*neighbour, site connect.Site) (found []*neighbour, err error) {
	named := slices.ContainsFunc(neighbours, func(n *neighbour) bool { return n.file != "" })
	for _, n := range neighbours {
		for _, file := range n.usualFiles {
			if _, err := os.Stat(file); err == nil && !named {
				n.file = cmp.Or(n.file, file)
			}
		}
		if n.file == "" {
			continue
		}
		if n.edit, err = n.plan(n.file, site); err != nil {
			return nil, err
		}
		found = append(found, n)
	}
	if len(found) == 0 {
		return nil, errors.New("no configuration of Alertmanager or Prometheus is in /etc. Name them with --alertmanager and --prometheus,\n" +
			"or, if they run elsewhere, paste " + snippetFile + " into Alertmanager's and load the rules of deploy/prometheus")
	}
	return found, nil
}

// connectAll starts nodemend first, since Prometheus would otherwise page people that it is down.
func connectAll(cmd *cobra.Command, s *site, c *config.Config, found []*neighbour) error {
	ctx := cmd.Context()
	if !c.Enforce && isPackaged(ctx, c) && !isActive(ctx, ownUnit) {
		if err := systemctl(ctx, "enable", "--now", ownUnit); err != nil {
			return err
		}
		cmd.Println("Started the service nodemend, in observe mode.")
	}
	for _, n := range found {
		if err := n.edit.Write(ctx); err != nil {
			return err
		}
		n.describe(cmd, "has gained")
		if len(n.edit.Adds) == 0 {
			continue
		}
		unit := slices.IndexFunc(n.units, func(unit string) bool { return strings.HasPrefix(n.file, etc+"/") && isActive(ctx, unit) })
		if unit < 0 {
			cmd.Printf("  Reload %s, with SIGHUP.\n", n.name)
		} else if err := systemctl(ctx, "reload-or-restart", n.units[unit]); err != nil {
			return fmt.Errorf("%w; the file as it was is %s\nOnce that is mended, run: systemctl reload-or-restart %s, and then this command again",
				err, n.edit.Backup(), n.units[unit])
		} else {
			cmd.Printf("  Reloaded %s.\n", n.name)
		}
	}
	cmd.Println("Next: " + s.command("doctor"))
	return nil
}

func (n *neighbour) describe(cmd *cobra.Command, verb string) {
	if len(n.edit.Adds) == 0 {
		cmd.Printf("%s has nodemend already.\n", n.file)
	} else {
		cmd.Printf("%s %s:\n  %s\n", n.file, verb, strings.Join(n.edit.Adds, "\n  "))
	}
	for _, note := range n.edit.Notes {
		cmd.Println("  note:", note)
	}
}
