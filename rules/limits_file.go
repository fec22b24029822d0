package rules

import (
	"time"

	"github.com/nodemend/nodemend/internal/lib/yamlfile"
)

type limitsText struct {
	OutOfService capText     `yaml:"out_of_service"`
	MinAvailable amount      `yaml:"min_available"`
	Drain        rateText    `yaml:"drain"`
	Planned      capText     `yaml:"planned"`
	Borrow       capText     `yaml:"borrow"`
	Reboot       rebootText  `yaml:"reboot"`
	Replace      rateText    `yaml:"replace"`
	Remedy       remedyText  `yaml:"remedy"`
	Requeue      requeueText `yaml:"requeue"`
	Deallocate   allowed     `yaml:"deallocate"`

	EachRack      partText                 `yaml:"each_rack"`
	EachPartition partText                 `yaml:"each_partition"`
	Racks         map[string]partText      `yaml:"racks"`
	Partitions    map[string]partitionText `yaml:"partitions"`
}

type partText struct {
	OutOfService amount `yaml:"out_of_service"`
	Reboots      amount `yaml:"reboots"`
}

type partitionText struct {
	OutOfService amount `yaml:"out_of_service"`
	Reboots      amount `yaml:"reboots"`
	MinAvailable amount `yaml:"min_available"`
}

type capText struct {
	Max     amount `yaml:"max"`
	AtLeast count  `yaml:"at_least"`
}

func (capText) ShorthandKey() string { return "max" }

type rateText struct {
	Max     amount `yaml:"max"`
	AtLeast count  `yaml:"at_least"`
	Per     window `yaml:"per"`
}

type rebootText struct {
	Concurrent amount `yaml:"concurrent"`
	PerNode    count  `yaml:"per_node"`
	Per        window `yaml:"per"`
}

type remedyText struct {
	PerNode count  `yaml:"per_node"`
	Per     window `yaml:"per"`
}

// unsetCount marks an at_least that the file left out.
const unsetCount = -1

func (l *loader) limits() Limits {
	limits := DefaultLimits()
	layers := byKey(l, "limits", &limits, dropAtLeast)
	l.outline.Doubts = limits.text.doubts(layers)
	layers.Locate(l.outline.Doubts)
	return limits
}

// DefaultLimits returns the limits of an empty limits.yaml.
func DefaultLimits() Limits {
	var l Limits
	_, finish := l.YAMLTarget()
	finish()
	return l
}

// YAMLTarget is how package yamlfile fills in the limits.
func (l *Limits) YAMLTarget() (target any, finish func()) {
	t := &l.text
	day := window{24 * time.Hour, "24h"}
	*t = limitsText{
		OutOfService: capText{Max: percent(10), AtLeast: unsetCount},
		MinAvailable: percent(50),
		Drain:        rateText{Max: percent(5), AtLeast: unsetCount, Per: window{10 * time.Minute, "10m"}},
		Planned:      capText{Max: percent(10), AtLeast: unsetCount},
		Borrow:       capText{Max: amount{count: 18}},
		Reboot:       rebootText{Concurrent: percent(5), PerNode: 2, Per: day},
		Replace:      rateText{Max: percent(2), AtLeast: unsetCount, Per: day},
		Remedy:       remedyText{PerNode: 3, Per: day},
		Requeue:      requeueText{PerJob: 3, Per: day, Keep: yamlfile.Duration(10 * time.Minute)},
	}
	// The default at_least goes with the default max: "max: 1" must not quietly mean 3.
	fillIn := func(limit amount, atLeast *count, fallback count) {
		if *atLeast == unsetCount && !limit.given {
			*atLeast = fallback
		}
	}
	return t, func() {
		fillIn(t.OutOfService.Max, &t.OutOfService.AtLeast, 3)
		if !t.Planned.Max.given && t.Planned.AtLeast == unsetCount {
			t.Planned = t.OutOfService
			t.Planned.Max.given = false // a doubt about it belongs to out_of_service
		} else {
			fillIn(t.Planned.Max, &t.Planned.AtLeast, 3)
		}
		fillIn(t.Drain.Max, &t.Drain.AtLeast, 3)
		fillIn(t.Replace.Max, &t.Replace.AtLeast, 2)
	}
}
