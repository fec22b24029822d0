package redfish

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/internal/step/provider"
)

// maxLogRequests bounds the requests for one log.
const maxLogRequests = 200

// eventLogs are the vendors' names for their logs of hardware events, the most useful first.
var eventLogs = []string{"sel", "iml", "log1", "eventlog", "platformlog", "lclog"}

var notInAName = regexp.MustCompile(`[^A-Za-z0-9._-]+`)

// entry is read from its list. gofish would ask for each by itself, which takes a BMC many minutes.
type entry struct {
	link
	ID                                    string `json:"Id"`
	Created, Severity, Message, MessageID string
}

// logs is the provider's Evidence.
func (f *fleet) logs(ctx context.Context, req step.Request) (files []provider.File, err error) {
	if !f.addresses.has(req.Node) {
		return nil, nil
	}
	m, err := f.find(ctx, req.Node)
	if err != nil {
		return nil, err
	}
	paths, err := m.findLogs()
	for _, at := range paths {
		entries, readErr := m.readLog(at)
		err = errors.Join(err, m.explain(readErr, "read the log "+logName(at), roleToRead))
		if len(entries) > 0 || readErr == nil {
			files = append(files, provider.File{Name: fmt.Sprintf("bmc-%d-%s.log", len(files)+1, logName(at)), Data: format(entries)})
		}
		if ctx.Err() != nil {
			break
		}
	}
	return append(files, m.describe()), err
}

// describe names the machine for its vendor, also when the node is dead and has never told its identity.
func (m *machine) describe() provider.File {
	var lines string
	for _, fact := range [][2]string{
		{"Manufacturer", m.Manufacturer}, {"Model", m.Model}, {"Serial", m.serial()}, {"BIOS", m.BIOSVersion}, {"Power", string(m.PowerState)},
	} {
		lines += fact[0] + "\t" + text.Line(fact[1], 200) + "\n"
	}
	return provider.File{Name: "system.txt", Data: []byte(lines)}
}

// logName joins the names of the log and of its system or manager.
func logName(at string) string {
	at = path.Clean(at)
	return fmt.Sprintf("%.80s", notInAName.ReplaceAllString(path.Base(path.Dir(path.Dir(at)))+"-"+path.Base(at), "_"))
}

// findLogs lists the event logs of the systems and the managers. If it knows none by name, it lists every log.
func (m *machine) findLogs() (paths []string, err error) {
	lists := []string{m.links.LogServices.Path}
	for _, board := range m.boards {
		lists = append(lists, board.links.LogServices.Path)
	}
	note := func(failure error) {
		if err == nil && statusOf(failure) != http.StatusNotFound {
			err = m.explain(failure, "list the logs", roleToRead)
		}
	}
	managers, failure := m.members("/redfish/v1/Managers")
	note(failure)
	for _, at := range managers {
		manager, failure := get[struct{ LogServices link }](m.bmc, at)
		note(failure)
		lists = append(lists, manager.LogServices.Path)
	}
	for _, list := range slices.DeleteFunc(lists, func(list string) bool { return list == "" }) {
		logs, failure := m.members(list)
		note(failure)
		paths = append(paths, logs...)
	}
	rank := func(at string) int { return slices.Index(eventLogs, strings.ToLower(path.Base(at))) }
	if known := slices.DeleteFunc(slices.Clone(paths), func(at string) bool { return rank(at) < 0 }); len(known) > 0 {
		paths = known
	}
	slices.SortStableFunc(paths, func(a, b string) int { return rank(a) - rank(b) })
	return paths[:min(len(paths), provider.MaxFiles-1)], err
}

// readLog returns what it has read beside any error.
func (b *bmc) readLog(at string) (entries []entry, err error) {
	log, err := get[struct{ Entries link }](b, at)
	if err != nil {
		return nil, err
	}
	type page struct {
		Members []entry
		Next    string `json:"Members@odata.nextLink"`
	}
	requests, cutShort := 0, fmt.Errorf("it takes over %d requests, so only a part is kept", maxLogRequests)
	for p := (page{Next: log.Entries.Path}); p.Next != ""; { // an empty log may have no link
		requests++
		if requests > maxLogRequests {
			return entries, cutShort
		}
		if p, err = get[page](b, p.Next); err != nil {
			return entries, err
		}
		for _, e := range p.Members {
			if e.ID == "" { // only a link
				requests++
				if requests > maxLogRequests {
					return entries, cutShort
				}
				if e, err = get[entry](b, e.Path); err != nil {
					return entries, err
				}
			}
			entries = append(entries, e.bounded())
		}
		if len(entries) > 2*maxEntries {
			entries = slices.Clone(newest(entries))
		}
	}
	return entries, nil
}

// maxEntries is more than fit in a file.
const maxEntries = 20000

func (e entry) bounded() entry {
	return entry{
		ID: text.Line(e.ID, 40), Created: text.Line(e.Created, 40), Severity: text.Line(e.Severity, 20),
		MessageID: text.Line(e.MessageID, 100), Message: text.Line(e.Message, 1000),
	}
}

// newest sorts the entries, oldest first, since BMCs list them in either order.
func newest(entries []entry) []entry {
	created := func(e entry) time.Time {
		at, _ := time.Parse(time.RFC3339, e.Created) // one with no time comes first
		return at
	}
	slices.SortStableFunc(entries, func(a, b entry) int { return created(a).Compare(created(b)) })
	return entries[max(0, len(entries)-maxEntries):]
}

func format(entries []entry) []byte {
	var lines []string
	room := provider.MaxFileBytes
	for _, e := range slices.Backward(newest(entries)) {
		line := strings.Join([]string{e.Created, e.ID, e.Severity, e.MessageID, e.Message}, "\t") + "\n"
		room -= len(line)
		if room < 0 {
			break
		}
		lines = append(lines, line)
	}
	slices.Reverse(lines)
	return []byte(strings.Join(lines, ""))
}
