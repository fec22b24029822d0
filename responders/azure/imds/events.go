package imds

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/nodemend/nodemend/bus"
)

const (
	address = "http://169.254.169.254"
	// requestTimeout outlasts the first request, which turns Scheduled Events on and can take two minutes.
	requestTimeout = 150 * time.Second
	maxAnswer      = 1 << 20
)

// scheduledEvents only ever reads. An approval would start the event for each VM that it names.
type scheduledEvents struct {
	url    string
	client *http.Client
	// vm is this VM's name, once it has been read.
	vm string
}

// Notices returns a function that lists this VM's Scheduled Events as events that announce maintenance, with
// no time of their own. It is not safe for concurrent use. An empty url means Azure's.
func Notices(url string) func(context.Context) ([]bus.Event, error) {
	client := &http.Client{
		Transport: &http.Transport{}, // which asks no proxy
		Timeout:   requestTimeout, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	return (&scheduledEvents{url: strings.TrimSuffix(cmp.Or(url, address), "/"), client: client}).list
}

type scheduledEvent struct {
	ID          string `json:"EventId"`
	Type        string `json:"EventType"`
	Status      string `json:"EventStatus"`
	Source      string `json:"EventSource"`
	Resources   []string
	NotBefore   string
	Description string
}

func (s *scheduledEvents) list(ctx context.Context) (notices []bus.Event, err error) {
	if s.vm == "" {
		compute, err := get[struct{ Name string }](ctx, s, "/metadata/instance/compute?api-version=2021-02-01")
		if compute.Name == "" {
			return nil, cmp.Or(err, errors.New("the metadata service gives the VM no name"))
		}
		s.vm = compute.Name
	}
	document, err := get[struct{ Events []scheduledEvent }](ctx, s, "/metadata/scheduledevents?api-version=2020-07-01")
	if err != nil || document.Events == nil {
		return nil, cmp.Or(err, errors.New("the metadata service's answer has no list of events"))
	}
	for _, event := range document.Events {
		// A VM is shown the events of its whole scale set or availability set.
		if slices.ContainsFunc(event.Resources, func(name string) bool { return strings.EqualFold(name, s.vm) }) {
			notices = append(notices, event.notice())
		}
	}
	return notices, nil
}

// notice gives no end. NotBefore is only the earliest start, so only the event's going shows that the work is over.
func (e scheduledEvent) notice() bus.Event {
	start := e.NotBefore // if it cannot be read, nodemend tells a person so
	if moment, err := time.Parse("Mon, 2 Jan 2006 15:04:05 GMT", e.NotBefore); err == nil {
		start = moment.Format(time.RFC3339)
	}
	if e.Status == "Started" || e.NotBefore == "" {
		start = bus.StartsNow
	}
	return bus.Event{
		Name: bus.EventMaintenance, Summary: strings.TrimSuffix(strings.TrimSuffix(e.Type+": "+e.Description, ": "), "."),
		Labels: map[string]string{"id": e.ID, "type": strings.ToLower(e.Type), bus.LabelInitiator: strings.ToLower(e.Source), bus.LabelStart: start},
	}
}

func get[T any](ctx context.Context, s *scheduledEvents, path string) (answer T, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, s.url+path, nil)
	if err != nil {
		return answer, err
	}
	request.Header.Set("Metadata", "true")
	response, err := s.client.Do(request)
	if err != nil {
		return answer, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return answer, fmt.Errorf("GET %s: %s", request.URL, response.Status)
	}
	if err := json.NewDecoder(io.LimitReader(response.Body, maxAnswer)).Decode(&answer); err != nil {
		return answer, fmt.Errorf("GET %s: %w", request.URL, err)
	}
	return answer, nil
}
