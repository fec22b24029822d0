package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/lib/yamlfile"
	"github.com/nodemend/nodemend/internal/server/api"
	"github.com/nodemend/nodemend/rules"
)

// names lists what the server knows of one kind, whether or not it has had an incident.
type names func(context.Context, *api.Client) ([]string, error)

func nodeNames(ctx context.Context, client *api.Client) (all []string, _ error) {
	fleet, err := client.Fleet(ctx)
	for _, rack := range fleet.Racks {
		all = append(all, rack.Nodes...)
	}
	return all, err
}

func rackNames(ctx context.Context, client *api.Client) (all []string, _ error) {
	fleet, err := client.Fleet(ctx)
	for _, rack := range fleet.Racks {
		if rack.Name != "" {
			all = append(all, rack.Name)
		}
	}
	return all, err
}

func playbookNames(ctx context.Context, client *api.Client) ([]string, error) {
	all := []string{rules.ByHand}
	policy, err := client.PolicyText(ctx)
	for _, file := range policy.Files {
		if name, found := strings.CutPrefix(strings.TrimPrefix(file.Name, rules.Base+"/"), "playbooks/"); found {
			all = append(all, rules.Stem(name))
		}
	}
	return all, err
}

// checkNames is for a filter that has found nothing: a misspelt name must not pass for all clear.
func checkNames(ctx context.Context, client *api.Client, filter api.Filter) error {
	nodes, _ := cluster.Expand(filter.Nodes) // an error means that there are none
	for _, kind := range []struct {
		what  string
		given []string
		list  names
	}{{"node", nodes, nodeNames}, {"rack", []string{filter.Rack}, rackNames}, {"playbook", []string{filter.Playbook}, playbookNames}} {
		if len(kind.given) == 0 || kind.given[0] == "" {
			continue
		}
		known, err := kind.list(ctx, client)
		if err != nil {
			return err
		}
		folded := map[string]bool{}
		for _, name := range known {
			folded[strings.ToLower(name)] = true
		}
		if !slices.ContainsFunc(kind.given, func(name string) bool { return folded[strings.ToLower(name)] }) {
			return fmt.Errorf("no incident matches, and no %s %.80q is known%.300s", kind.what, kind.given[0], yamlfile.Suggest(kind.given[0], known))
		}
	}
	return nil
}
