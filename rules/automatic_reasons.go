package rules

import (
	"strings"

	"github.com/nodemend/nodemend/internal/lib/yamlfile"
)

func (l *loader) automaticReasons(file string, text yamlfile.At[[]yamlfile.At[string]]) (prefixes []string) {
	if !text.Set() {
		text = shippedChecks().AutomaticReasons
	}
	for _, prefix := range text.Value {
		if strings.TrimSpace(prefix.Value) == "" {
			l.findings.Add(file, max(prefix.Line, text.Line), "automatic_reasons has an empty item, which would take every person's reason for a program's")
		}
		prefixes = append(prefixes, prefix.Value)
	}
	return prefixes
}
