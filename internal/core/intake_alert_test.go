package core

import (
	"testing"
	"time"

	"github.com/nodemend/nodemend/bus"
)

func TestAStepsFindingAboutAFilesystemCountsAfterTheClockHasSteppedBack(t *testing.T) {
	b := newBench(t)
	find := func() *incident {
		found := bus.Event{At: b.at, Name: "FilesystemUnhealthy", Status: bus.Firing, Labels: map[string]string{"mountpoint": "/data"}}
		b.apply(Delivery{Source: sourceStep, Events: []bus.Event{found}})
		return b.open[filesystemKey("/data")]
	}
	first := find()
	if b.apply(Order{Verb: OrderCancel, Nodes: []string{first.view.ID}}); first.view.State != bus.Closed {
		t.Fatalf("a cancel leaves it %s", first.view.State)
	}
	b.at = b.at.Add(-time.Hour)
	if find() == nil {
		t.Error("the new finding is taken for the old one")
	}
}
