// Package policies embeds the default policy set and its tests.
package policies

import "embed"

// FS holds the default policy folder, as "nodemend init" writes it.
//
//go:embed *.yaml rules playbooks gate tests
var FS embed.FS
