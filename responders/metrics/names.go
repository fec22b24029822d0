package metrics

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"
)

// Names gives the names of the metrics that have had a sample since about the given time.
func (p *Prometheus) Names(ctx context.Context, since time.Time) (map[string]bool, error) {
	api, whole := strings.CutSuffix(p.endpoint, "/query")
	if !whole {
		return nil, fmt.Errorf("%s only takes queries: %w", p.endpoint, errors.ErrUnsupported)
	}
	address := fmt.Sprintf("%s/label/__name__/values?start=%d", api, since.Unix())
	status, body, err := p.client.get(ctx, address)
	if err != nil {
		return nil, err
	}
	if status != http.StatusOK {
		return nil, errors.New(statusText(status))
	}
	var answer struct {
		Status string
		Data   []string
	}
	if json.Unmarshal(body, &answer) != nil || answer.Status != "success" {
		return nil, errors.New("the answer is not that of a Prometheus query API")
	}
	names := make(map[string]bool, len(answer.Data))
	for _, name := range answer.Data {
		names[name] = true
	}
	return names, nil
}
