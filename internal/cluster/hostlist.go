package cluster

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// maxHostlist bounds what one hostlist may expand to.
const maxHostlist = 200_000

const maxName = 253

var plainName = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9_.-]{0,252}$`)

// ValidName reports whether name can only ever mean one node to Slurm, ssh or a shell.
func ValidName(name string) bool {
	return plainName.MatchString(name) && !strings.EqualFold(name, "ALL")
}

// Expand turns a Slurm hostlist, such as gpu-[01-04,9],login, into names.
func Expand(hostlist string) ([]string, error) {
	var names []string
	for _, item := range splitItems(hostlist) {
		expanded, err := expandItem(item, maxHostlist-len(names))
		if err != nil {
			return nil, fmt.Errorf("hostlist %.80q: %w", hostlist, err)
		}
		names = append(names, expanded...)
	}
	if len(names) == 0 {
		return nil, fmt.Errorf("hostlist %q names no node", hostlist)
	}
	return names, nil
}

// ExpandReadable is Expand for a list from Slurm, where one odd item must not hide the others. It
// also returns the items that it cannot expand.
func ExpandReadable(hostlist string) (names, unreadable []string) {
	for _, item := range splitItems(hostlist) {
		expanded, err := expandItem(item, maxHostlist-len(names))
		if err != nil {
			unreadable = append(unreadable, item)
		}
		names = append(names, expanded...)
	}
	return names, unreadable
}

// splitItems splits at the commas and spaces that are outside brackets.
func splitItems(hostlist string) []string {
	var items []string
	start, inBrackets := 0, false
	for i, r := range hostlist + "," {
		switch {
		case r == '[' || r == ']':
			inBrackets = r == '['
		case i == len(hostlist), !inBrackets && (r == ',' || r == ' '):
			if i > start {
				items = append(items, hostlist[start:i])
			}
			start = i + 1
		}
	}
	return items
}

func expandItem(item string, room int) ([]string, error) {
	names := []string{""}
	for {
		prefix, rest, bracketed := strings.Cut(item, "[")
		numbers := []string{""}
		if bracketed {
			ranges, after, closed := strings.Cut(rest, "]")
			if !closed {
				return nil, errors.New("a bracket is not closed")
			}
			var err error
			if numbers, err = expandRanges(ranges, room/len(names)); err != nil {
				return nil, err
			}
			item = after
		}
		longer := make([]string, 0, len(names)*len(numbers))
		for _, name := range names {
			for _, number := range numbers {
				name := name + prefix + number
				// After a bracket the name is not whole yet, so only its length is checked.
				if (!bracketed || len(name) > maxName) && !ValidName(name) {
					return nil, fmt.Errorf("%.80q is not the name of one node", name)
				}
				longer = append(longer, name)
			}
		}
		names = longer
		if !bracketed {
			return names, nil
		}
	}
}

func expandRanges(ranges string, room int) ([]string, error) {
	var numbers []string
	for part := range strings.SplitSeq(ranges, ",") {
		from, to, isRange := strings.Cut(part, "-")
		if !isRange {
			to = from
		}
		first, errFirst := strconv.ParseUint(from, 10, 64)
		last, errLast := strconv.ParseUint(to, 10, 64)
		if errFirst != nil || errLast != nil || last < first || len(from) > maxName {
			return nil, fmt.Errorf("%.40q is not a number or a rising range", part)
		}
		if last-first >= maxHostlist || len(numbers)+int(last-first) >= room {
			return nil, fmt.Errorf("it names more than %d nodes", maxHostlist)
		}
		for i := range last - first + 1 {
			numbers = append(numbers, fmt.Sprintf("%0*d", len(from), first+i))
		}
	}
	return numbers, nil
}

// numbered is a name cut before its last digits. The number is -1 if there are none.
type numbered struct {
	prefix, digits string
	number         int
}

func splitName(name string) numbered {
	prefix := strings.TrimRight(name, "0123456789")
	number, err := strconv.ParseUint(name[len(prefix):], 10, 31)
	if err != nil {
		return numbered{prefix: name, number: -1}
	}
	return numbered{prefix, name[len(prefix):], int(number)}
}

func (a numbered) compare(b numbered) int {
	return cmp.Or(cmp.Compare(a.prefix, b.prefix), cmp.Compare(len(a.digits), len(b.digits)), cmp.Compare(a.number, b.number))
}

// CompareNames orders names as people count: gpu-9 before gpu-10.
func CompareNames(a, b string) int { return splitName(a).compare(splitName(b)) }

// Compress turns names into a hostlist.
func Compress(names []string) string {
	parts := make([]numbered, len(names))
	for i, name := range names {
		parts[i] = splitName(name)
	}
	slices.SortFunc(parts, numbered.compare)
	parts = slices.Compact(parts)

	var items []string
	for len(parts) > 0 {
		first, n := parts[0], 1
		for first.number >= 0 && n < len(parts) && parts[n].prefix == first.prefix {
			n++
		}
		if n == 1 {
			items = append(items, first.prefix+first.digits)
		} else {
			items = append(items, first.prefix+"["+joinRanges(parts[:n])+"]")
		}
		parts = parts[n:]
	}
	return strings.Join(items, ",")
}

func joinRanges(parts []numbered) string {
	var ranges []string
	for len(parts) > 0 {
		first, n := parts[0], 1
		for n < len(parts) && parts[n].digits == fmt.Sprintf("%0*d", len(first.digits), first.number+n) {
			n++
		}
		if n == 1 {
			ranges = append(ranges, first.digits)
		} else {
			ranges = append(ranges, first.digits+"-"+parts[n-1].digits)
		}
		parts = parts[n:]
	}
	return strings.Join(ranges, ",")
}

// ListTargets lists nodes, racks and filesystems for people. The nodes come last, since their hostlist may be cut.
func ListTargets(targets iter.Seq[string]) string {
	var nodes, parts []string
	for _, target := range slices.Compact(slices.Sorted(targets)) {
		if ValidName(target) {
			nodes = append(nodes, target)
		} else {
			parts = append(parts, target)
		}
	}
	if len(nodes) > 0 {
		parts = append(parts, Compress(nodes))
	}
	return strings.Join(parts, ", ")
}
