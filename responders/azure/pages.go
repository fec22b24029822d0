package azure

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
)

const maxPages = 200

// errEndless marks a list that cannot be read to its end, however often it is tried.
var errEndless = errors.New("the list cannot be read to its end")

type page[T any] struct {
	Value    []T    `json:"value"`
	NextLink string `json:"nextLink"`
}

// getAll reads a whole list or none of it. The exchange is the last that was made.
func getAll[T any](ctx context.Context, r *Responder, link string) ([]T, exchange) {
	var all []T
	for pages := 1; ; pages++ {
		p, x := get[page[T]](ctx, r, link)
		all = append(all, p.Value...)
		link = p.NextLink
		switch {
		case !x.succeeded():
		case p.Value == nil:
			x.err = errors.New("its reply holds no list")
		case link == "":
			return all, x
		case !r.isOwn(link):
			x.err = fmt.Errorf("%w: its next page is not at %s", errEndless, r.endpoint)
		case pages == maxPages:
			x.err = fmt.Errorf("%w: it has more than %d pages", errEndless, maxPages)
		default:
			continue
		}
		return nil, x
	}
}

// isOwn reports whether a link from Azure stays at the endpoint. The token goes nowhere else.
func (r *Responder) isOwn(link string) bool {
	u, err := url.Parse(link)
	if err != nil || u.User != nil {
		return false
	}
	return strings.EqualFold(strings.TrimSuffix(u.Scheme+"://"+u.Host, ":443"), strings.TrimSuffix(r.endpoint, ":443"))
}
