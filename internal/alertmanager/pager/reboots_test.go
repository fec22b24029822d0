package pager

import (
	"slices"
	"testing"
	"time"

	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/core"
	"github.com/nodemend/nodemend/responders/notify"
)

type reading struct {
	config string
	firing []notify.Firing
}

func (r reading) View() ([]notify.Member, []notify.Firing) {
	return []notify.Member{{Config: r.config}}, r.firing
}

func (reading) OwnClusters() []string { return nil }

func TestARebootIsExcusedInEachSpellingAndOnlyWhereARuleAsks(t *testing.T) {
	now := time.Now()
	rebooting := []core.Rebooting{
		{Node: cluster.Node{Name: "gpu-1", Address: "10.0.0.1"}, Until: now.Add(time.Minute)},
		{Node: cluster.Node{Name: "gpu-2"}, Until: now},
	}
	firing := []notify.Firing{{Alert: notify.Alert{Labels: map[string]string{"instance": "10.0.0.1:9256"}}}}
	for config, want := range map[string][]string{
		"route: {}":                       nil,
		`- alertname="NodemendRebooting"`: {"gpu-1", "gpu-1:9100", "gpu-1:9400", "10.0.0.1:9256"},
	} {
		p := &Pager{}
		p.InhibitDuringReboots(reading{config, firing}, nil)
		var got []string
		for _, c := range p.rebootConcerns(rebooting, now) {
			if labels := c.alert().Labels; c.name == nodeRebooting {
				got = append(got, labels["instance"])
				if slices.ContainsFunc(cluster.DefaultNodeLabels(), func(name string) bool { return labels[name] == "" }) {
					t.Errorf("%v lacks a label, and would inhibit every alert that does too", labels)
				}
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("with %s: got %q, want %q", config, got, want)
		}
	}
}
