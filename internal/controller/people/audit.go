package people

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/nodemend/nodemend/internal/store"
)

// The audit is a ring of pages, each a record that starts with its number and has a line of JSON for each entry.
// So it needs no retention, and has room for about 50,000 orders.
const (
	auditPrefix = store.OwnPrefix + "audit-"
	pageSize    = 32 << 10
	maxPages    = 512
)

// Entry is one thing that a person has asked for.
type Entry struct {
	At time.Time `json:"at"`
	By string    `json:"by"`
	// OwnLogin is false for the shared token, whose holder can give any name.
	OwnLogin bool `json:"own_login"`
	// Order is a verb such as approve or token-add. Target names what it is about, and Detail has its options.
	Order  string `json:"order"`
	Target string `json:"target,omitempty"`
	Detail string `json:"detail,omitempty"`
	Reason string `json:"reason,omitempty"`
	// Done and Refused count the sentences of the answer. Answer is the first refusal, or else the first sentence.
	Done    int    `json:"done"`
	Refused int    `json:"refused"`
	Answer  string `json:"answer,omitempty"`
}

// Audit is safe for concurrent use. The zero value is empty.
type Audit struct {
	mu     sync.RWMutex
	pages  map[int][]byte
	latest int
}

// Restore takes a record, if it is one of the audit's.
func (a *Audit) Restore(r store.Record) error {
	if !strings.HasPrefix(r.ID, auditPrefix) {
		return nil
	}
	head, lines, _ := bytes.Cut(r.Data, []byte("\n"))
	number, err := strconv.Atoi(string(head))
	if err != nil {
		return fmt.Errorf("the stored page %s of the audit has no number", r.ID)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.put(number, bytes.Clone(lines))
	return nil
}

func (a *Audit) put(number int, lines []byte) {
	if a.pages == nil {
		a.pages = map[int][]byte{}
	}
	a.pages[number] = lines
	a.latest = max(a.latest, number)
	delete(a.pages, number-maxPages)
}

// Add appends an entry, and returns what to store.
func (a *Audit) Add(e Entry) (store.Record, error) {
	line, err := json.Marshal(e)
	if err != nil {
		return store.Record{}, err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	number := a.latest
	if len(a.pages[number])+len(line) >= pageSize {
		number++
	}
	a.put(number, slices.Concat(a.pages[number], line, []byte("\n")))
	page := fmt.Appendf(nil, "%d\n%s", number, a.pages[number])
	return store.Record{ID: auditPrefix + strconv.Itoa(number%maxPages), Data: page, Machine: true}, nil
}

// List gives the entries from since to until, oldest first. With by set, it gives only that person's.
func (a *Audit) List(by string, since, until time.Time) ([]Entry, error) {
	a.mu.RLock()
	pages := maps.Clone(a.pages)
	a.mu.RUnlock()
	found := []Entry{}
	for _, number := range slices.Sorted(maps.Keys(pages)) {
		for line := range bytes.Lines(pages[number]) {
			var e Entry
			if err := json.Unmarshal(line, &e); err != nil {
				return nil, fmt.Errorf("page %d of the audit cannot be read: %w", number, err)
			}
			if (by == "" || strings.EqualFold(by, e.By)) && !e.At.Before(since) && !e.At.After(until) {
				found = append(found, e)
			}
		}
	}
	return found, nil
}
