package rules

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/nodemend/nodemend/internal/lib/yamlfile"
)

// xidsText is the table in checks.yaml: the Xids, by what they call for.
type xidsText struct {
	Harmless yamlfile.At[[]int] `yaml:"harmless"`
	Reset    yamlfile.At[[]int] `yaml:"reset"`
	Replace  yamlfile.At[[]int] `yaml:"replace"`
}

func (t xidsText) byName() map[string]yamlfile.At[[]int] {
	return map[string]yamlfile.At[[]int]{"harmless": t.Harmless, "reset": t.Reset, "replace": t.Replace}
}

// xidTable is the table as a condition sees it. The numbers are text, as an alert's label is.
type xidTable struct {
	Harmless []string `expr:"harmless"`
	Reset    []string `expr:"reset"`
	Replace  []string `expr:"replace"`
}

// xidsOf gives the table, and its harmless Xids. A list that the site leaves out is the base's or the shipped one, less
// the Xids that the site has elsewhere. harmless_xids takes the place of the list of harmless ones.
func (l *loader) xidsOf(file *yamlfile.Layers, text xidsText, harmlessXids yamlfile.At[[]int]) (xidTable, []int) {
	written := text.byName()
	fallback := shippedChecks().Xids.byName()
	for name, list := range written {
		if file.IsLower(list.Line) {
			fallback[name] = list
			delete(written, name)
		}
	}
	if harmlessXids.Set() {
		written["harmless"] = harmlessXids
	}
	names := []string{"harmless", "reset", "replace"}
	lists := map[string][]int{"harmless": {}}
	listOf := map[int]string{}
	for _, name := range names {
		for _, xid := range written[name].Value {
			switch earlier := listOf[xid]; {
			case earlier == "":
				listOf[xid] = name
				lists[name] = append(lists[name], xid)
			case earlier != name && (earlier != "harmless" || !harmlessXids.Set()):
				l.findings.Add(file.Upper.Name, written[name].Line, "xids: %d is under both %s and %s; keep it in one", xid, earlier, name)
			}
		}
	}
	for _, name := range names {
		if !written[name].Set() {
			lists[name] = slices.DeleteFunc(slices.Clone(fallback[name].Value), func(xid int) bool { return listOf[xid] != "" })
		}
	}
	return xidTable{asLabels(lists["harmless"]), asLabels(lists["reset"]), asLabels(lists["replace"])}, lists["harmless"]
}

func asLabels(xids []int) []string {
	labels := make([]string, len(xids))
	for i, xid := range xids {
		labels[i] = strconv.Itoa(xid)
	}
	return labels
}

var xidListInCondition = regexp.MustCompile(`\bin xids\.(harmless|reset|replace)\b`)

// spelledOut writes the lists into a condition, for the tools that reason about it and explain it.
func (t xidTable) spelledOut(condition string) string {
	lists := map[string][]string{"in xids.harmless": t.Harmless, "in xids.reset": t.Reset, "in xids.replace": t.Replace}
	return xidListInCondition.ReplaceAllStringFunc(condition, func(use string) string {
		if len(lists[use]) == 0 {
			return use // it is empty by choice, and the rule is no mistake
		}
		return `in ["` + strings.Join(lists[use], `", "`) + `"]`
	})
}
