package backtest

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/controller/journal"
	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/lib/yamlfile"
)

// maxMistakes is how many are listed before the rest of a file is left unread.
const maxMistakes = 10

// ReadFile reads events, or what "history export" wrote, gzipped or not. Its error lists mistakes
// as name:line: text.
func ReadFile(ctx context.Context, name string, file io.Reader) (*History, error) {
	in := bufio.NewReader(file)
	if magic, _ := in.Peek(2); string(magic) == "\x1f\x8b" {
		unpacked, err := gzip.NewReader(in)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		in = bufio.NewReader(unpacked)
	}
	lines := objects{in: bufio.NewReader(text.NewDecoder(in))}
	reader := fileReader{history: &History{}, known: map[spelling]alertID{}}
	var mistakes yamlfile.Findings
	for len(mistakes) < maxMistakes && ctx.Err() == nil {
		object, err := lines.next()
		if err != nil {
			if !errors.Is(err, io.EOF) {
				mistakes.Add(name, lines.start, "%v", err)
			}
			break
		}
		if err := reader.take(object); err != nil {
			mistakes.Add(name, lines.start, "%s", text.Line(err.Error(), 400))
		}
	}
	if err := cmp.Or(ctx.Err(), mistakes.Err()); err != nil {
		return nil, err
	}
	h := reader.history
	if len(h.occurrences)+len(h.frames) == 0 {
		return nil, fmt.Errorf("%s holds no event", name)
	}
	if reader.zoneless > 0 {
		h.Assumptions = append(h.Assumptions, fmt.Sprintf("A time with no zone is in UTC; the file has %d.", reader.zoneless))
	}
	if len(reader.ignored) > 0 {
		h.Assumptions = append(h.Assumptions, fmt.Sprintf("These keys of the file mean nothing, and are ignored: %.40q.", reader.ignored))
	}
	h.Finish()
	return h, nil
}

type fileReader struct {
	history  *History
	zoneless int
	ignored  []string
	// decoder reads one object after another, and is replaced after an error.
	decoder *json.Decoder
	object  bytes.Reader
	// known holds the alerts by how they were written, since most lines repeat one.
	known map[spelling]alertID
}

type spelling struct{ source, name, node, labels string }

// eventLine is an event as people write it.
type eventLine struct {
	Version    int
	At         scalar
	ReceivedAt scalar `json:"received_at"`
	Name       string
	Status     string
	Node       scalar
	Source     string
	Summary    string
	Labels     json.RawMessage
}

var eventKeys = []string{"at", "name", "status", "node", "labels", "summary", "source", "received_at", "version"}

// scalar takes a number or a truth value as the text that it is written with, as a label's "79" often is.
type scalar string

func (s *scalar) UnmarshalJSON(data []byte) error {
	switch {
	case data[0] == '{' || data[0] == '[':
		return fmt.Errorf("%.40s stands where a text should", data)
	case data[0] == '"' && bytes.IndexByte(data, '\\') < 0:
		*s = scalar(data[1 : len(data)-1])
	case data[0] == '"':
		return json.Unmarshal(data, (*string)(s))
	case string(data) != "null":
		// A table that has been through pandas writes 79 as 79.0.
		*s = scalar(strings.TrimSuffix(string(data), ".0"))
	}
	return nil
}

func (r *fileReader) take(object []byte) error {
	if !utf8.Valid(object) {
		return errors.New("this is not UTF-8; save the file as UTF-8")
	}
	var line eventLine
	r.object.Reset(object)
	if r.decoder == nil {
		r.decoder = json.NewDecoder(&r.object)
		r.decoder.DisallowUnknownFields()
	}
	err := r.decoder.Decode(&line)
	if err == nil {
		return r.takeEvent(line)
	}
	r.decoder = nil
	var frame journal.Frame
	if frameErr := json.Unmarshal(object, &frame); frame.Version != 0 {
		r.history.frames = append(r.history.frames, frame)
		return cmp.Or(frameErr, frame.Check())
	}
	if strings.HasPrefix(err.Error(), "json: unknown field ") {
		if err = cmp.Or(r.ignoreKeys(object), json.Unmarshal(object, &line)); err == nil {
			return r.takeEvent(line)
		}
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("%s cannot be a JSON %s", strings.ToLower(wrong.Field), wrong.Value)
	}
	return err
}

// ignoreKeys notes the keys that an event does not have, and refuses one that looks like a slip.
func (r *fileReader) ignoreKeys(object []byte) error {
	var values map[string]json.RawMessage
	if err := json.Unmarshal(object, &values); err != nil {
		return err
	}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		if slices.Contains(eventKeys, strings.ToLower(key)) || slices.Contains(r.ignored, key) {
			continue
		}
		// It is no slip if the line has both keys, as "note" beside "node".
		if meant := yamlfile.Meant(key, eventKeys); meant != "" && values[meant] == nil {
			return fmt.Errorf("unknown key %.40q; did you mean %q?", key, meant)
		}
		if len(r.ignored) < maxMistakes {
			r.ignored = append(r.ignored, key)
		}
	}
	return nil
}

func (r *fileReader) takeEvent(line eventLine) (err error) {
	event := journal.Event{Source: strings.TrimSpace(line.Source), Event: bus.Event{
		Version: line.Version, Name: strings.TrimSpace(line.Name), Node: strings.TrimSpace(string(line.Node)),
		Status: bus.Status(strings.ToLower(strings.TrimSpace(line.Status))),
	}}
	if event.ReceivedAt, err = r.readTime("received_at", line.ReceivedAt); err != nil {
		return err
	}
	if event.At, err = r.readTime("at", line.At); err != nil {
		// An export has whatever start the sender gave, and the time of receipt places the event.
		if event.ReceivedAt.IsZero() || event.At.UnmarshalText([]byte(line.At)) != nil {
			return err
		}
		err = nil
	}
	written := spelling{event.Source, event.Name, event.Node, string(line.Labels)}
	id, known := r.known[written]
	if !known {
		event.Labels, err = readLabels(line.Labels)
	}
	if err := cmp.Or(err, event.Validate()); err != nil {
		return err
	}
	if !known {
		id = r.history.intern(event)
		r.known[written] = id
	}
	r.history.add(id, event)
	return nil
}

func readLabels(written json.RawMessage) (map[string]string, error) {
	var values map[string]scalar
	if len(written) > 0 && json.Unmarshal(written, &values) != nil {
		return nil, fmt.Errorf(`labels is %.60s; want names with texts, such as {"xid": "79"}`, written)
	}
	labels := make(map[string]string, len(values))
	for name, value := range values {
		labels[strings.TrimSpace(name)] = strings.TrimSpace(string(value))
	}
	return labels, nil
}
