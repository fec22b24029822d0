package upgrade

import (
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/lib/yamlfile"
	"github.com/nodemend/nodemend/internal/policy/shipped"
	"github.com/nodemend/nodemend/policies"
	"github.com/nodemend/nodemend/rules"
)

// A flat folder is a copy of the shipped policy with the site's edits made in it. To convert one is to
// take out each part that is as it was shipped, and to write down each part that the site has deleted.

//go:embed flat.sum
var flatSums string

// sums holds a checksum for each part of a policy, by a name such as "rule fatal-xid" or "limits drain.max".
type sums map[string]string

// oldSums are those of the policy that init wrote before there was a base.
var oldSums = sync.OnceValue(func() sums {
	all := sums{}
	for line := range strings.Lines(flatSums) {
		sum, part, _ := strings.Cut(strings.TrimSpace(line), " ")
		all[part] = sum
	}
	return all
})

var newSums = sync.OnceValue(func() sums {
	files, err := read(policies.FS)
	if err != nil {
		panic(err)
	}
	return sumsOf(files)
})

func sumsOf(files map[string][]byte) sums {
	all := sums{}
	for name, data := range files {
		if rules.IsRego(name) {
			all["file "+rules.Stem(name)] = shipped.Checksum(data)
			continue
		}
		keys, _ := yamlfile.Tree(data) // a shipped file is valid
		switch path.Dir(name) {
		case "playbooks":
			all["file "+rules.Stem(name)] = checksum(keys)
		case "rules":
			for _, rule := range yamlfile.ItemsOf(keys, "rules") {
				all["rule "+nameOf(rule)] = ruleChecksum(rule)
			}
		case "tests":
			for _, scenario := range yamlfile.ItemsOf(keys, "scenarios") {
				all["test "+checksum(scenario)] = checksum(scenario)
			}
		default:
			for key, value := range yamlfile.Leaves(keys) {
				all[rules.Stem(name)+" "+key] = checksum(value)
			}
		}
	}
	return all
}

func isAsShipped(part, sum string) bool { return oldSums()[part] == sum || newSums()[part] == sum }

// checksum leaves out comments, quotes, layout and the order of keys.
func checksum(n *yaml.Node) string {
	parts := []string{fmt.Sprint(n.Kind), strings.TrimSpace(n.Value)}
	for key, value := range yamlfile.Pairs(n) {
		parts = append(parts, key.Value+" "+checksum(value))
	}
	slices.Sort(parts[2:])
	if n.Kind == yaml.SequenceNode {
		for _, item := range n.Content {
			parts = append(parts, checksum(item))
		}
	}
	return shipped.Checksum(fmt.Appendf(nil, "%q", parts))
}

func nameOf(keys *yaml.Node) string { return yamlfile.TextOf(keys, "name") }

// convert needs a folder that loads.
func (p *Plan) convert() error {
	p.convertWholeFiles()
	changes, err := p.convertRules()
	for _, section := range []string{"limits", "checks", "schedules"} {
		err = errors.Join(err, p.convertKeys(section, changes))
	}
	return errors.Join(err, p.convertTests())
}

// yamlFilesIn lists the YAML files of a folder, in the order in which they are read.
func (p *Plan) yamlFilesIn(folder string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(p.before)), func(name string) bool { return path.Dir(name) != folder || !rules.IsYAML(name) })
}

const emptyGate = "# This file takes the place of ../base/%s, and decides nothing. Delete it to use that one.\npackage nodemend.gate\n"

func (p *Plan) convertWholeFiles() {
	for _, name := range slices.Sorted(maps.Keys(p.before)) {
		part, sum := "file "+rules.Stem(name), shipped.Checksum(p.before[name])
		if keys, err := yamlfile.Tree(p.before[name]); err == nil && rules.IsYAML(name) {
			sum = checksum(keys)
		}
		switch {
		case newSums()[part] == "":
		case isAsShipped(part, sum):
			p.Remove = append(p.Remove, name)
		default:
			p.notef("%s differs from the default, so it takes the place of the one in base/", name)
		}
	}
	var lacking []string
	for _, part := range slices.Sorted(maps.Keys(oldSums())) {
		switch name, isFile := strings.CutPrefix(part, "file "); {
		case !isFile || p.named(name) != "":
		case path.Dir(name) == "gate":
			p.put(name+".rego", fmt.Appendf(nil, emptyGate, name+".rego"))
			p.notef("there is no %s.rego, so an empty one takes the place of the one in base/", name)
		default:
			lacking = append(lacking, path.Base(name))
		}
	}
	p.noteList(lacking, "%s has playbooks that the folder lacks, which run only if a rule or an order names them: %s", "base/")
}

// noteList adds a note about the subject and the names, if there are any.
func (p *Plan) noteList(names []string, format, subject string) {
	if len(names) > 0 {
		p.notef(format, subject, text.Line(strings.Join(names, ", "), 500))
	}
}

// convertTests keeps the scenarios that the site wrote or changed. A file that cannot be read stays as it is.
func (p *Plan) convertTests() error {
	for _, name := range p.yamlFilesIn("tests") {
		keys, err := yamlfile.Tree(p.before[name])
		if err != nil {
			continue
		}
		all := yamlfile.ItemsOf(keys, "scenarios")
		own := slices.DeleteFunc(slices.Clone(all), func(s *yaml.Node) bool { return isAsShipped("test "+checksum(s), checksum(s)) })
		switch {
		case len(own) == len(all):
		case len(own) == 0 && len(keys.Content) == 2:
			p.Remove = append(p.Remove, name)
		default:
			yamlfile.Get(keys, "scenarios").Content = own
			if err := p.rewrite(name, keys); err != nil {
				return err
			}
		}
	}
	return nil
}

const schemaComment = "# yaml-language-server:"

// rewrite plans a file with these keys. It keeps the comment at the top, unless that was shipped with the file.
func (p *Plan) rewrite(name string, keys *yaml.Node) error {
	_, err := fs.Stat(policies.FS, name)
	isOwn := err != nil
	keys.Content[0].HeadComment = ""
	return p.encode(name, p.topComment(name, isOwn), keys)
}

// topComment gives the comment lines with which a file starts: all of them, or only the one that names its schema.
func (p *Plan) topComment(name string, all bool) (comment string) {
	for _, line := range yamlfile.Lines(p.before[name]) {
		if !strings.HasPrefix(line, "#") && strings.TrimSpace(line) != "" {
			break
		}
		if all || strings.HasPrefix(line, schemaComment) {
			comment += line + "\n"
		}
	}
	return comment
}

func (p *Plan) encode(name, comment string, keys *yaml.Node) error {
	data := []byte(comment)
	if len(keys.Content) > 0 {
		encoded, err := yamlfile.Encode(keys)
		if err != nil {
			return fmt.Errorf("%s cannot be converted: %w", name, err)
		}
		data = append(data, encoded...)
	}
	p.put(name, data)
	return nil
}
