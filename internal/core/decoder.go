package core

import (
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1" // encoding/json's rules, in half its time

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/rules"
)

// Decoder reads stored records for Restore. A playbook is most of a record, and thousands of records
// hold the same one. So each is read once, and their faults share it, as they did before the restart.
type Decoder struct {
	playbooks map[string]*rules.Playbook // by their JSON
	options   json.Options
}

// NewDecoder returns a decoder that has read no playbook.
func NewDecoder() *Decoder {
	d := &Decoder{playbooks: map[string]*rules.Playbook{}}
	d.options = json.JoinOptions(jsonv1.DefaultOptionsV1(), json.WithUnmarshalers(json.UnmarshalFromFunc(d.readPlaybook)))
	return d
}

// Decode reads a record from the JSON of its two parts. It leaves out the record's entries.
func (d *Decoder) Decode(change, private []byte) (*Record, error) {
	var r Record
	if err := jsonv1.Unmarshal(change, &r.Change); err != nil {
		return nil, fmt.Errorf("a stored incident cannot be read: %w", err)
	}
	if r.Version > bus.Version {
		return nil, fmt.Errorf("the stored incident %s has version %d; this release reads version %d", r.ID, r.Version, bus.Version)
	}
	r.Entries, r.Private = nil, &Stored{}
	if err := json.Unmarshal(private, r.Private, d.options); err != nil {
		return nil, fmt.Errorf("the private state of the stored incident %s cannot be read: %w", r.ID, err)
	}
	return &r, nil
}

func (d *Decoder) readPlaybook(from *jsontext.Decoder, playbook **rules.Playbook) error {
	text, err := from.ReadValue()
	if err != nil {
		return err
	}
	*playbook = d.playbooks[string(text)]
	if *playbook != nil {
		return nil
	}
	if err := jsonv1.Unmarshal(text, playbook); err != nil {
		return err
	}
	d.playbooks[string(text)] = *playbook
	return nil
}
