package render

import (
	"fmt"
	"io"
	"strings"

	"github.com/nodemend/nodemend/internal/controller/people"
	"github.com/nodemend/nodemend/internal/lib/text"
)

// Tokens lists people's tokens.
func Tokens(w io.Writer, tokens []people.Token) {
	if len(tokens) == 0 {
		printf(w, "Nobody has a token of their own. To add one: nodemend token add NAME --role operator\n")
		return
	}
	rows := table(w)
	cells(rows, "NAME", "ROLE", "ADDED", "STATE")
	for _, t := range tokens {
		state := "in use"
		if t.Revoked() {
			state = "revoked at " + text.Time(t.RevokedAt)
		} else if t.Suspended {
			state = "suspended"
		}
		cells(rows, t.Name, string(t.Role), text.Time(t.AddedAt), state)
	}
	rows.Flush()
}

// Audit lists orders.
func Audit(w io.Writer, orders []people.Entry) {
	if len(orders) == 0 {
		printf(w, "No order was given in that time. --since goes further back.\n")
		return
	}
	rows := table(w)
	cells(rows, "TIME", "BY", "ORDER", "REASON", "RESULT")
	for _, e := range orders {
		if !e.OwnLogin {
			e.By += " (shared token)"
		}
		cells(rows, text.Time(e.At), e.By, strings.Join(strings.Fields(e.Order+" "+text.Line(e.Target, 80)+" "+e.Detail), " "), e.Reason, resultOf(e))
	}
	rows.Flush()
}

func resultOf(e people.Entry) string {
	switch {
	case e.Refused == 0:
		return "accepted"
	case e.Done == 0:
		return "refused: " + e.Answer
	}
	return fmt.Sprintf("%d accepted, %d refused: %s", e.Done, e.Refused, e.Answer)
}
