// Package docs holds the manual to the tree: its links resolve, and the architecture's page is true.
package docs

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/nodemend/nodemend/"

var (
	tree = os.DirFS("../..")

	fenced      = regexp.MustCompile("(?ms)^ *```.*?^ *```")
	code        = regexp.MustCompile("`([^`\n]+)`")
	link        = regexp.MustCompile(`\]\(([^):\s]+)\)`) // with a colon it is not relative
	heading     = regexp.MustCompile(`(?m)^#+ (.*)`)
	punctuation = regexp.MustCompile(`[^\pL\pN _-]`)
	layerRow    = regexp.MustCompile(`(?m)^\| \d+ \| ([^|]*)\|`)
)

// files lists ours with the extension.
func files(t *testing.T, extension string) (names []string) {
	t.Helper()
	err := fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && (name[0] == '.' || slices.Contains([]string{"testdata", "bin", "dist", "shared"}, entry.Name())):
			return fs.SkipDir
		case path.Ext(name) == extension:
			names = append(names, name)
		}
		return nil
	})
	if err != nil || len(names) == 0 {
		t.Fatalf("found %d %s files: %v", len(names), extension, err)
	}
	return names
}

func read(t *testing.T, name string) string {
	t.Helper()
	data, err := fs.ReadFile(tree, name)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func prose(t *testing.T, name string) string { return fenced.ReplaceAllString(read(t, name), "") }

// anchors names a page's headings as GitHub does.
func anchors(page string) (all []string) {
	for _, h := range heading.FindAllStringSubmatch(page, -1) {
		all = append(all, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(h[1]), ""), " ", "-"))
	}
	return all
}

func TestRelativeLinksResolve(t *testing.T) {
	for _, name := range files(t, ".md") {
		for _, l := range link.FindAllStringSubmatch(code.ReplaceAllString(prose(t, name), ""), -1) {
			file, anchor, _ := strings.Cut(l[1], "#")
			target := name
			if file != "" {
				target = path.Join(path.Dir(name), file)
			}
			if _, err := fs.Stat(tree, target); err != nil {
				t.Errorf("%s links to %s, which is no file", name, l[1])
			} else if anchor != "" && !slices.Contains(anchors(prose(t, target)), anchor) {
				t.Errorf("%s links to %s, which is no heading", name, l[1])
			}
		}
	}
}

// packageLines gives each folder of the architecture's table its line.
func packageLines(t *testing.T) map[string]int {
	lines := map[string]int{}
	for i, row := range layerRow.FindAllStringSubmatch(prose(t, "docs/reference/architecture.md"), -1) {
		for _, name := range code.FindAllStringSubmatch(row[1], -1) {
			if _, err := fs.Stat(tree, name[1]); err != nil {
				t.Errorf("docs/reference/architecture.md names %s, which is no folder", name[1])
			}
			lines[name[1]] = i + 1
		}
	}
	return lines
}

func TestEveryPackageHasItsLineAndImportsNoneAbove(t *testing.T) {
	lines := packageLines(t)
	lineOf := func(folder string) int {
		for lines[folder] == 0 && folder != "." {
			folder = path.Dir(folder)
		}
		return lines[folder]
	}
	for _, name := range files(t, ".go") {
		from := path.Dir(name)
		if lineOf(from) == 0 {
			t.Errorf("docs/reference/architecture.md does not name %s", from)
		}
		if strings.HasSuffix(name, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, read(t, name), parser.ImportsOnly)
		if err != nil {
			t.Fatal(err)
		}
		for _, spec := range file.Imports {
			to, ours := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), module)
			if ours && lineOf(to) < lineOf(from) {
				t.Errorf("%s, in line %d, imports %s, in line %d", name, lineOf(from), to, lineOf(to))
			}
			if ours && path.Dir(from) == "responders" && path.Dir(to) == "responders" {
				t.Errorf("%s imports another responder, %s", name, to)
			}
		}
	}
}
