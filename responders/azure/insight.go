package azure

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/nodemend/nodemend/internal/lib/text"
)

// maxInsights keeps the memo and the summaries small, whatever Azure says.
const maxInsights = 20

// insight is one status that Azure has given a report.
type insight struct {
	// Code is the statusCode, or the status where there is none.
	Code     string    `json:"code"`
	At       time.Time `json:"at,omitzero"`
	Terminal bool      `json:"terminal,omitempty"`
	Rejects  bool      `json:"rejects,omitempty"`
}

// meaning is what an insight means for the case.
type meaning int

// The meanings. From hostRemoved on they are decisions, and of equal rank.
const (
	stillOpen meaning = iota
	throttled
	hostRemoved
	rejected
	unknownEnd
)

func (i insight) meaning() meaning {
	switch {
	case !i.Terminal:
		return stillOpen
	case strings.EqualFold(i.Code, "TooManyRequests"):
		return throttled
	case i.Rejects:
		return rejected
	case strings.EqualFold(i.Code, "NodeRemovedFromService"):
		return hostRemoved
	}
	return unknownEnd
}

// standingOf picks the insight that counts: the latest terminal one, if there is one. Being throttled
// undoes nothing that Azure has decided.
func standingOf(insights []insight) insight {
	rank := func(i insight) meaning { return min(i.meaning(), hostRemoved) }
	var standing insight
	for _, i := range insights {
		// Of two with the same time, the one that deallocates nothing wins.
		if cmp.Or(cmp.Compare(rank(i), rank(standing)), i.At.Compare(standing.At), cmp.Compare(i.meaning(), standing.meaning())) >= 0 {
			standing = i
		}
	}
	return standing
}

// listedInsight is an insight as Azure lists it. Its prose is boilerplate, and is not read.
type listedInsight struct {
	Properties struct {
		Status  scalar `json:"status"`
		At      scalar `json:"eventTime"`
		Details struct {
			Code     scalar `json:"statusCode"`
			Terminal scalar `json:"terminalInsight"`
		} `json:"additionalDetails"`
	} `json:"properties"`
}

func (l listedInsight) insight() insight {
	p := l.Properties
	return insight{
		Code:     text.Line(string(cmp.Or(p.Details.Code, p.Status, "NoStatus")), 60),
		At:       p.At.time(),
		Terminal: strings.EqualFold(string(p.Details.Terminal), "true"),
		// No code of a rejection is published, so only one that calls itself that is taken for one.
		Rejects: strings.Contains(strings.ToLower(string(p.Details.Code+" "+p.Status)), "reject"),
	}
}

// readInsights gives a report's insights, oldest first. A 404 means that the report itself is not there.
func (r *Responder) readInsights(ctx context.Context, subscription, name string) ([]insight, exchange) {
	listed, x := getAll[listedInsight](ctx, r, r.impactsURL(subscription, name, "insights"))
	if x.notFound() {
		return nil, r.request(ctx, http.MethodGet, r.impactsURL(subscription, name), nil)
	}
	slices.SortStableFunc(listed, func(a, b listedInsight) int { return a.Properties.At.time().Compare(b.Properties.At.time()) })
	var insights []insight
	var codes []string
	for _, l := range listed {
		i := l.insight()
		insights = append(insights, i)
		codes = append(codes, i.Code)
	}
	x.learned = strings.Join(codes[max(0, len(codes)-maxInsights):], ", ")
	return insights, x
}
