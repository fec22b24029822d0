package connect

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/user"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/nodemend/nodemend/deploy/alertmanager"
	"github.com/nodemend/nodemend/internal/lib/wholefile"
	"github.com/nodemend/nodemend/internal/lib/yamlfile"
)

const (
	ownReceiver = "nodemend"
	// silentReceiver has a name that no receiver of the site's is likely to have.
	silentReceiver = "nodemend-nobody"
	// tokenFile is beside the configuration, where Alertmanager looks for a relative path.
	tokenFile = "nodemend-webhook.token"
)

// Alertmanager adds the shipped routes, inhibit rules and receivers, unless the file has a receiver
// named nodemend. It adds a route for each alias that has none.
func Alertmanager(file string, site Site) (*Edit, error) {
	e, err := open(file, "amtool", "check-config")
	if err != nil {
		return nil, err
	}
	route := yamlfile.Get(e.root(), "route")
	if route == nil || route.Kind != yaml.MappingNode {
		return nil, fmt.Errorf("%s has no route, so it is not Alertmanager's configuration", file)
	}
	routes, errRoutes := e.list(route, "routes")
	receivers, errReceivers := e.list(e.root(), "receivers")
	if err := errors.Join(errRoutes, errReceivers); err != nil {
		return nil, err
	}
	has := func(name string) bool {
		return slices.ContainsFunc(receivers.Content, func(r *yaml.Node) bool { return yamlfile.TextOf(r, "name") == name })
	}
	if !has(ownReceiver) {
		onCall := cmp.Or(site.OnCall, yamlfile.TextOf(route, "receiver"))
		if !has(onCall) {
			return nil, fmt.Errorf("%s has no receiver %q; name the one that pages people with --on-call", file, onCall)
		}
		if err := e.addShipped(site, onCall, routes, receivers, has(silentReceiver)); err != nil {
			return nil, err
		}
	}
	for _, name := range site.Aliases {
		e.routeAlias(routes, name)
	}
	written, _ := os.ReadFile(e.path(tokenFile)) // one that cannot be read is written anew
	if strings.Contains(yamlfile.OneLine(receivers), tokenFile) && site.Token != "" && string(written) != site.Token+"\n" {
		e.token = site.Token
		e.Adds = append(e.Adds, "a copy of the webhook's token, in "+tokenFile)
	}
	return e, nil
}

func (e *Edit) addShipped(site Site, onCall string, routes, receivers *yaml.Node, hasSilent bool) error {
	shipped, err := yamlfile.Tree([]byte(alertmanager.Config))
	if err != nil {
		return err
	}
	inhibitRules, err := e.list(e.root(), "inhibit_rules")
	if err != nil {
		return err
	}
	own := yamlfile.ItemsOf(yamlfile.Get(shipped, "route"), "routes")
	for _, r := range own {
		receiver := yamlfile.Get(r, "receiver")
		*receiver = *yamlfile.String(map[string]string{"on-call": onCall, "nobody": silentReceiver, ownReceiver: ownReceiver}[receiver.Value])
	}
	routes.Content = slices.Concat(own, routes.Content)
	inhibitRules.Content = append(inhibitRules.Content, yamlfile.Get(shipped, "inhibit_rules").Content...)

	receiver := yamlfile.Get(shipped, "receivers").Content[0]
	webhook := yamlfile.Get(receiver, "webhook_configs").Content[0]
	yamlfile.Get(webhook, "url").Value = site.URL + "/webhooks/alertmanager"
	var authorization []*yaml.Node
	if site.Token != "" {
		authorization = field("authorization", mapping(textField("credentials_file", tokenFile)))
	}
	*yamlfile.Get(webhook, "http_config") = *mapping(authorization, site.tlsConfig())
	receivers.Content = append(receivers.Content, receiver)
	if !hasSilent {
		receivers.Content = append(receivers.Content, mapping(textField("name", silentReceiver)))
	}
	e.added("nodemend's receiver, routes and inhibit rules; its pages go to the receiver " + onCall)
	return nil
}

// routeAlias lets the site's own routes have the alert too.
func (e *Edit) routeAlias(routes *yaml.Node, name string) {
	matcher := "alertname=" + strconv.Quote(name)
	if slices.ContainsFunc(routes.Content, func(r *yaml.Node) bool {
		matchers := yamlfile.ItemsOf(r, "matchers")
		return yamlfile.TextOf(r, "receiver") == ownReceiver && len(matchers) == 1 && matchers[0].Value == matcher
	}) {
		return
	}
	route := mapping(
		field("matchers", listOfOne(yamlfile.String(matcher))),
		textField("receiver", ownReceiver),
		field("continue", yamlfile.Plain("true")),
		field("group_by", listOfOne(yamlfile.String("alertname"))),
		textField("group_wait", "2s"),
		textField("group_interval", "10s"),
		textField("repeat_interval", "5m"),
	)
	routes.Content = slices.Insert(routes.Content, 0, route)
	e.added("a route for " + name)
}

// Only tests change these. tokenOwners are the users that packages run Alertmanager as.
var (
	tokenOwners = []string{"alertmanager", "prometheus"}
	chown       = (*os.File).Chown
)

// writeToken leaves a new copy to the user that Alertmanager most likely runs as, and to nobody else.
func (e *Edit) writeToken() error {
	if e.token == "" {
		return nil
	}
	file := e.path(tokenFile)
	if created, err := os.OpenFile(file, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600); err == nil {
		if err := errors.Join(e.giveAway(created), created.Close()); err != nil {
			return errors.Join(err, os.Remove(file)) // or the next run would take its owner for the site's choice
		}
	} else if !errors.Is(err, os.ErrExist) {
		return err
	}
	return wholefile.Write(file, []byte(e.token+"\n"))
}

func (e *Edit) giveAway(file *os.File) error {
	for _, name := range tokenOwners {
		if account, err := user.Lookup(name); err == nil && os.Geteuid() == 0 {
			id, _ := strconv.Atoi(account.Uid) // it is a number wherever there is a root
			e.Notes = append(e.Notes, tokenFile+" belongs to the user "+name+"; if Alertmanager runs as another, give it to that one")
			return chown(file, id, -1)
		}
	}
	e.Notes = append(e.Notes, "only you can read "+tokenFile+"; if Alertmanager runs as another user, give it to that one")
	return nil
}
