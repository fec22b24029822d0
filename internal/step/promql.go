package step

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
)

func init() {
	Register(Definition{
		Name:  PromQL,
		Spec:  Spec{Kind: KindCheck, Params: Params{"query": nil, "min": nil, "max": nil, "wait": {AnyDuration}, "tolerate": {AnyCount}}},
		Where: OnServer,
	})
}

// Bounds are the least and the greatest value that pass.
type Bounds struct{ Min, Max float64 }

// PromQLBounds checks the arguments of a promql check. It needs a bound, since a comparison in the query
// gives nothing where it is false, just as a metric that is missing does.
func PromQLBounds(with map[string]string) (Bounds, error) {
	b := Bounds{math.Inf(-1), math.Inf(1)}
	if strings.TrimSpace(with["query"]) == "" || (with["min"] == "" && with["max"] == "") {
		return b, errors.New("promql needs a query, and a min or a max")
	}
	if err := cmp.Or(readBound(with, "min", &b.Min), readBound(with, "max", &b.Max)); err != nil {
		return b, err
	}
	if b.Min > b.Max {
		return b, errors.New("promql: min is above max, so nothing could pass")
	}
	return b, nil
}

// readBound leaves the bound as it is if the key is not given.
func readBound(with map[string]string, key string, bound *float64) error {
	if with[key] == "" {
		return nil
	}
	value, err := strconv.ParseFloat(with[key], 64)
	if err != nil || math.IsNaN(value) {
		return fmt.Errorf("promql: %s must be a number, not %.40q", key, with[key])
	}
	*bound = value
	return nil
}
