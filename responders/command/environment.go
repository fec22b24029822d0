package command

import (
	"maps"
	"slices"
	"strings"

	"github.com/nodemend/nodemend/internal/step"
)

func environment(req step.Request) []string {
	env := []string{"NODEMEND_NODE=" + req.Node, "NODEMEND_STEP=" + req.Step, "NODEMEND_INCIDENT=" + req.Incident.ID}
	for _, key := range slices.Sorted(maps.Keys(req.With)) {
		env = append(env, "NODEMEND_WITH_"+variableName(key)+"="+req.With[key])
	}
	return env
}

// variableName turns a key such as max-age into MAX_AGE, which a shell can read.
func variableName(key string) string {
	return strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' {
			return r
		}
		return '_'
	}, strings.ToUpper(key))
}
