package rules

import (
	"io/fs"
	"path"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/nodemend/nodemend/internal/lib/yamlfile"
)

// Base is the folder that holds the shipped policy. The files outside it are the site's, and lie over it.
const Base = "base"

// UnfinishedUpgrade is the file that is in a policy folder while "policy upgrade" writes to it.
const UnfinishedUpgrade = "unfinished-upgrade.yaml"

// HasBase reports whether a policy folder has a Base.
func HasBase(fsys fs.FS) bool {
	info, err := fs.Stat(fsys, Base)
	return err == nil && info.IsDir()
}

// byName reads a folder of the site's, and then those files of the base's that the site has not replaced.
func (l *loader) byName(folder string, isOfKind func(name string) bool) []file {
	own := l.files(folder, nil, isOfKind)
	if !l.outline.HasBase {
		return own
	}
	return slices.Concat(own, l.files(path.Join(Base, folder), own, isOfKind))
}

// byKey merges the site's file of this name over the base's, key by key. The caller reports its findings under
// the name of the upper file. Layers.Locate then moves each to the file in which its line really is.
func byKey[T any](l *loader, stem string, target *T, prepare func(site, base *yaml.Node)) *yamlfile.Layers {
	own := l.optional(stem)
	var base file
	if l.outline.HasBase {
		base = l.optional(path.Join(Base, stem))
	}
	upper := yamlfile.Source{Name: own.name, Data: own.data}
	lower := yamlfile.Source{Name: base.name, Data: base.data}
	layers := yamlfile.DecodeLayers(upper, lower, target, &l.findings, prepare)
	for key, value := range yamlfile.Leaves(layers.Root) {
		setting := Setting{Section: stem, Key: key, Value: value}
		setting.File, setting.Line = layers.Origin(value.Line)
		l.outline.Settings = append(l.outline.Settings, setting)
	}
	return layers
}

// dropAtLeast makes the base's at_least go with the base's max, so that "max: 1" does not mean 3.
func dropAtLeast(site, base *yaml.Node) {
	for key, limit := range yamlfile.Pairs(site) {
		if yamlfile.Get(limit, "max") != nil {
			yamlfile.Remove(yamlfile.Get(base, key.Value), "at_least")
		}
	}
}
