package api

import (
	"context"
	"io"
	"net/http"
	"net/url"

	"github.com/nodemend/nodemend/bus"
)

const bundlePath = "/api/v1/bundles/"

// Packer writes the archive of an incident.
type Packer func(w io.Writer, incident bus.Incident, timeline []bus.Entry) error

// bundleHandler is a type of its own, for the OpenAPI file.
type bundleHandler struct{ Options }

func (h bundleHandler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	account, err := h.explain(r)
	if err != nil {
		writeError(w, err)
		return
	}
	serveDownload(w, r, "application/gzip", func(_ context.Context, w io.Writer) error {
		return h.PackBundle(w, account.Incident, account.Timeline)
	})
}

// Bundle copies an incident's archive to w. After an error, what was written is not the whole of it.
func (c *Client) Bundle(ctx context.Context, w io.Writer, name string) error {
	return c.download(ctx, w, "bundle", bundlePath+url.PathEscape(name))
}
