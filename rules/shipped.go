package rules

import (
	"io/fs"
	"sync"

	"github.com/nodemend/nodemend/internal/lib/yamlfile"
	"github.com/nodemend/nodemend/policies"
)

// The shipped files give the defaults of some keys that a site's files leave out.
var (
	shippedChecks    = sync.OnceValue(func() checksText { return readShipped[checksText]("checks.yaml") })
	shippedSchedules = sync.OnceValue(func() schedulesText { return readShipped[schedulesText]("schedules.yaml") })
)

func readShipped[T any](name string) (text T) {
	data, err := fs.ReadFile(policies.FS, name)
	if err != nil {
		panic(err)
	}
	var findings yamlfile.Findings
	yamlfile.Decode(name, data, &text, &findings)
	if err := findings.Err(); err != nil {
		panic(err)
	}
	return text
}
