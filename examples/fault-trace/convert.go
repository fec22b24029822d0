// Command fault-trace turns the InfiniteHBD fault trace into events for nodemend policy backtest.
//
//	go run ./examples/fault-trace < fault_trace.json > events.jsonl
package main

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"os"
	"time"

	"github.com/nodemend/nodemend/bus"
)

// dayZero is when the trace's authors began to watch.
var dayZero = time.Date(2024, 3, 30, 0, 0, 0, 0, time.UTC)

var statuses = map[string]bus.Status{"fault_start": bus.Firing, "fault_end": bus.Resolved}

type record struct {
	Node string                              `json:"node_id"`
	Day  *float64                            `json:"event_time"`
	Type string                              `json:"event_type"`
	Kind struct{ Level, Class, Desc string } `json:"fault_type"`
}

func main() {
	if err := convert(os.Stdin, os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// convert numbers the nodes in the order in which they first fail.
func convert(trace io.Reader, events io.Writer) error {
	var records []record
	if err := json.NewDecoder(trace).Decode(&records); err != nil {
		return fmt.Errorf("standard input is not the trace: %w", err)
	}
	names := map[string]string{}
	encoder := json.NewEncoder(events)
	for i, r := range records {
		if r.Node == "" || r.Day == nil || statuses[r.Type] == "" {
			return fmt.Errorf("record %d lacks a node_id, an event_time, or an event_type of fault_start or fault_end", i+1)
		}
		if names[r.Node] == "" {
			names[r.Node] = fmt.Sprintf("gpu-%d", len(names)+1)
		}
		err := encoder.Encode(bus.Event{
			At: dayZero.Add(time.Duration(math.Round(*r.Day*86_400_000)) * time.Millisecond), Name: "TraceFault", Status: statuses[r.Type],
			Node: names[r.Node], Labels: map[string]string{"level": r.Kind.Level, "class": r.Kind.Class, "desc": r.Kind.Desc},
		})
		if err != nil {
			return err
		}
	}
	return nil
}
