package ingest

import (
	"cmp"
	"fmt"
	"time"

	"github.com/prometheus/common/model"
	"go.yaml.in/yaml/v3"

	"github.com/nodemend/nodemend/responders/notify"
)

const defaultGroupWait = 30 * time.Second

// route is the part of Alertmanager's routing tree that says where an alert goes, and what holds it back.
type route struct {
	Receiver  string   `yaml:"receiver"`
	GroupWait string   `yaml:"group_wait"`
	Mute      []string `yaml:"mute_time_intervals"`
	Active    []string `yaml:"active_time_intervals"`
	Routes    []route  `yaml:"routes"`

	Matchers []string          `yaml:"matchers"`
	Match    map[string]string `yaml:"match"`
	MatchRE  map[string]string `yaml:"match_re"`
	Continue bool              `yaml:"continue"`
}

// delay is the most that the routes to one receiver hold an alert back.
type delay struct {
	wait time.Duration
	// timed: a route is muted at some times, which only Alertmanager can tell.
	timed bool
}

// delaysOf has an entry for each receiver that a route leads to.
func delaysOf(members []notify.Member) (map[string]delay, error) {
	delays := map[string]delay{}
	for _, member := range members {
		var config struct {
			Route route `yaml:"route"`
		}
		err := yaml.Unmarshal([]byte(member.Config), &config)
		if err == nil {
			err = config.Route.collect(delays, "", defaultGroupWait)
		}
		if err != nil {
			return nil, fmt.Errorf("its routes cannot be read: %w", err)
		}
	}
	return delays, nil
}

func (r route) collect(delays map[string]delay, receiver string, wait time.Duration) error {
	if r.GroupWait != "" {
		own, err := model.ParseDuration(r.GroupWait)
		if err != nil {
			return err
		}
		wait = time.Duration(own)
	}
	receiver = cmp.Or(r.Receiver, receiver)
	d := delays[receiver]
	delays[receiver] = delay{max(d.wait, wait), d.timed || len(r.Mute)+len(r.Active) > 0}
	for _, child := range r.Routes {
		if err := child.collect(delays, receiver, wait); err != nil {
			return err
		}
	}
	return nil
}

// HasRoute reports whether any of the members' routes leads to the receiver.
func HasRoute(members []notify.Member, receiver string) (bool, error) {
	delays, err := delaysOf(members)
	_, routed := delays[receiver]
	return routed, err
}
