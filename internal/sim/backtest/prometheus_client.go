package backtest

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/nodemend/nodemend/internal/lib/httpurl"
	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/responders/metrics"
)

// queryTimeout is longer than Prometheus's own, so that its error message comes through.
const queryTimeout = 150 * time.Second

// errTooMuch is wrapped by the error of a query that a shorter range may get past.
var errTooMuch = errors.New("the query is too large")

type queryClient struct {
	api  *metrics.Client
	base *url.URL
}

func newQueryClient(s Prometheus) (*queryClient, error) {
	base, ok := httpurl.Parse(strings.TrimSpace(s.URL))
	if !ok {
		return nil, errors.New("--prometheus must be a URL such as http://prometheus:9090")
	}
	if base.User != nil {
		return nil, errors.New("--prometheus must hold no password, which others could read in the process list; give a bearer token with --token-file")
	}
	base.RawQuery, base.Fragment = "", ""
	for _, page := range []string{"/", "/graph", "/query_range", "/query", "/api/v1"} {
		base.Path = strings.TrimSuffix(base.Path, page)
	}
	token, err := readToken(s.TokenFile)
	if err != nil {
		return nil, err
	}
	api, err := metrics.NewClient(metrics.Access{
		Token: func() (string, error) { return token, nil }, CAFile: s.CAFile, Headers: s.Headers, Timeout: queryTimeout,
	})
	return &queryClient{api: api, base: base}, err
}

// readToken reads the file once, since it may be a pipe.
func readToken(file string) (string, error) {
	if file == "" {
		return "", nil
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return "", err
	}
	token := strings.TrimSpace(string(text.Decode(data)))
	if token == "" || strings.ContainsAny(token, "\r\n\x00") {
		return "", fmt.Errorf("%s must hold one line of plain text", file)
	}
	return token, nil
}

func seconds(t time.Time) string { return strconv.FormatInt(t.Unix(), 10) }

// count runs a query that gives one whole number, or nothing, which is 0.
func (c *queryClient) count(ctx context.Context, query string, at time.Time) (int, error) {
	found, err := c.ask(ctx, "query", url.Values{"query": {query}, "time": {seconds(at)}})
	if err != nil || len(found) == 0 {
		return 0, err
	}
	if len(found[0].Points) == 0 {
		return 0, fmt.Errorf("the answer to %s has no value", query)
	}
	return int(found[0].Points[0].Value), nil
}

func (c *queryClient) ask(ctx context.Context, route string, parameters url.Values) ([]metrics.Series, error) {
	found, err := c.api.Query(ctx, c.base.JoinPath("api/v1", route).String(), parameters)
	refusal, refused := errors.AsType[*metrics.APIError](err)
	switch {
	case errors.Is(err, metrics.ErrAnswerTooLarge):
		return nil, fmt.Errorf("%w: %w", errTooMuch, err)
	case !refused:
		return found, err
	case refusal.Unauthorized():
		return nil, fmt.Errorf("%w; the token (--token-file) may be missing, wrong or expired", err)
	case asksTooMuch(refusal):
		return nil, fmt.Errorf("%w: %w", errTooMuch, err)
	case refusal.Message == "":
		return nil, fmt.Errorf("the answer (%w) is not that of a Prometheus query API", err)
	}
	return nil, err
}

func asksTooMuch(e *metrics.APIError) bool {
	return e.Status == http.StatusUnprocessableEntity || e.Status == http.StatusGatewayTimeout ||
		e.Type == "timeout" || strings.Contains(e.Message, "exceed")
}
