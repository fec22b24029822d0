package journal

import (
	"github.com/go-json-experiment/json"
	jsonv1 "github.com/go-json-experiment/json/v1"
)

// Sparse writes a struct that has no JSON tags under its fields' own names, without those that are zero.
type Sparse[T any] struct{ Value T }

var sparseOptions = json.JoinOptions(jsonv1.DefaultOptionsV1(), json.OmitZeroStructFields(true))

// MarshalJSON implements [json.Marshaler].
func (s Sparse[T]) MarshalJSON() ([]byte, error) { return json.Marshal(&s.Value, sparseOptions) }

// UnmarshalJSON implements [json.Unmarshaler].
func (s *Sparse[T]) UnmarshalJSON(data []byte) error { return jsonv1.Unmarshal(data, &s.Value) }
