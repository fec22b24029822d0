package api

import (
	"context"
	"net/http"
	"net/url"
	"time"

	"github.com/nodemend/nodemend/internal/controller/report"
)

func (o Options) report(r *http.Request) (report.Report, error) {
	values, err := parseStrictly(r.URL.RawQuery, "since", "until")
	if err != nil {
		return report.Report{}, err
	}
	period, err := report.ParsePeriod(values.Get("since"), values.Get("until"), time.Now())
	if err != nil {
		return report.Report{}, badRequest("%v", err)
	}
	return o.Controller.Report(period), nil
}

// Report reads the report of a period. Its ends are as [report.ParsePeriod] takes them, by the server's clock.
func (c *Client) Report(ctx context.Context, since, until string) (report.Report, error) {
	query := url.Values{"since": {since}, "until": {until}}
	return request[report.Report](ctx, c, http.MethodGet, "/api/v1/report?"+query.Encode(), nil)
}
