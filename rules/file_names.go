package rules

import (
	"path"
	"strings"
)

// IsYAML reports whether the name ends as a policy's YAML files do, in any case.
func IsYAML(name string) bool { return endsIn(name, ".yaml") || endsIn(name, ".yml") }

// IsRego reports whether the name ends as the gate's files do, in any case.
func IsRego(name string) bool { return endsIn(name, ".rego") }

// IsHidden reports whether the file, or a folder on its path, starts with a dot. A policy passes over those.
func IsHidden(name string) bool { return strings.HasPrefix(name, ".") || strings.Contains(name, "/.") }

// IsPolicyFile reports whether the name is one that a policy's file could have, in the right folder.
func IsPolicyFile(name string) bool { return !IsHidden(name) && (IsYAML(name) || IsRego(name)) }

// Stem is the name without its ending.
func Stem(name string) string { return strings.TrimSuffix(name, path.Ext(name)) }

func endsIn(name, ending string) bool { return strings.EqualFold(path.Ext(name), ending) }
