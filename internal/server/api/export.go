package api

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/nodemend/nodemend/internal/controller/report"
	"github.com/nodemend/nodemend/internal/lib/text"
)

const (
	exportPath = "/api/v1/export"
	// DefaultExportSince is how far back history is read if nobody says.
	DefaultExportSince = "30d"
)

// Exporter writes a period's history as JSON lines.
type Exporter func(ctx context.Context, w io.Writer, period report.Period, eventsOnly bool) error

func (export Exporter) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	period, eventsOnly, err := readExportQuery(r.URL.RawQuery)
	if err != nil {
		writeJSON(w, http.StatusBadRequest, problem{Message: err.Error()})
		return
	}
	serveDownload(w, r, "application/x-ndjson", func(ctx context.Context, w io.Writer) error {
		return export(ctx, text.Escaping(w), period, eventsOnly)
	})
}

func readExportQuery(query string) (period report.Period, eventsOnly bool, err error) {
	values, err := parseStrictly(query, "since", "until", "events_only")
	if err != nil {
		return period, false, err
	}
	if eventsOnly, err = strconv.ParseBool(cmp.Or(values.Get("events_only"), "false")); err != nil {
		return period, false, errors.New("events_only must be true or false")
	}
	period, err = report.ParsePeriod(cmp.Or(values.Get("since"), DefaultExportSince), values.Get("until"), time.Now())
	return period, eventsOnly, err
}

// Export copies a period's history to w. After an error, what was written is not the whole of it.
func (c *Client) Export(ctx context.Context, w io.Writer, since, until string, eventsOnly bool) error {
	query := url.Values{"since": {since}, "until": {until}, "events_only": {strconv.FormatBool(eventsOnly)}}
	return c.download(ctx, w, "export", exportPath+"?"+query.Encode())
}
