package api

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/nodemend/nodemend/internal/lib/text"
)

// An export, a backup and a bundle are streamed, and may take longer than the other routes.
const (
	downloadTimeout = 30 * time.Minute
	// trailerOutcome is "ok" or an error, since the status has gone out long before the end.
	trailerOutcome = "Nodemend-Outcome"
)

func serveDownload(w http.ResponseWriter, r *http.Request, contentType string, write func(context.Context, io.Writer) error) {
	ctx, cancel := context.WithTimeout(r.Context(), downloadTimeout)
	defer cancel()
	extendWriteDeadline(w, downloadTimeout)
	w.Header().Set("Content-Type", contentType)
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Trailer", trailerOutcome)
	w.WriteHeader(http.StatusOK)
	outcome := "ok"
	if err := write(ctx, w); err != nil {
		outcome = text.Line(err.Error(), 500)
	}
	w.Header().Set(trailerOutcome, outcome)
}

func (c *Client) download(ctx context.Context, w io.Writer, what, target string) error {
	resp, err := c.send(ctx, downloadTimeout, http.MethodGet, target, nil)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if _, err := io.Copy(w, resp.Body); err != nil {
		return fmt.Errorf("the %s is cut short: %w", what, err)
	}
	if outcome := resp.Trailer.Get(trailerOutcome); outcome != "ok" {
		return fmt.Errorf("the %s is cut short: %s", what, cmp.Or(outcome, "the server did not say that it is whole"))
	}
	return nil
}
