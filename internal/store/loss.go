package store

import "fmt"

// Loss is what the store no longer has. The zero value means that it is whole.
type Loss struct {
	// What says it for people.
	What string `json:"what,omitempty"`
	// State is set if STATE is damaged, so that incidents, identities or pauses may be missing or out of date.
	State bool `json:"state,omitempty"`
}

func (l *Loss) add(stream, format string, args ...any) {
	if l.What != "" {
		l.What += "; "
	}
	l.What += fmt.Sprintf(format, args...)
	l.State = l.State || stream == streamState
}
