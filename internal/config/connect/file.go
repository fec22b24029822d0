// Package connect adds nodemend to the configuration files of a site's Alertmanager and Prometheus.
package connect

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/lib/wholefile"
	"github.com/nodemend/nodemend/internal/lib/yamlfile"
)

// Site is how the other programs reach nodemend.
type Site struct {
	// URL has no path. CAFile is set if a private CA signs nodemend's certificate.
	URL, CAFile string
	// Token is the webhook's, or empty if it needs none.
	Token string
	// OnCall is the receiver that pages people. Empty means that of the root route.
	OnCall string
	// Aliases are the names of the site's own alerts that the policy knows.
	Aliases []string
}

// Edit is a change to one configuration file that has not been written yet.
type Edit struct {
	File string
	// Adds says what it adds. It is empty if nodemend is connected already.
	Adds []string
	// Notes say what is left for a person to do.
	Notes []string

	original []byte
	document yaml.Node
	changed  bool
	// beside are the files that the configuration refers to, by path within its folder.
	beside map[string][]byte
	token  string
	// checker is the program that checks such a file, with its arguments.
	checker []string
}

func open(file string, checker ...string) (*Edit, error) {
	e := &Edit{File: file, checker: checker, beside: map[string][]byte{}}
	var err error
	if e.original, err = os.ReadFile(file); err != nil {
		return nil, err
	}
	if err := yaml.Unmarshal(e.original, &e.document); err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	if len(e.document.Content) == 0 || e.root().Kind != yaml.MappingNode {
		return nil, fmt.Errorf("%s has no keys", file)
	}
	return e, nil
}

func (e *Edit) root() *yaml.Node { return e.document.Content[0] }

func (e *Edit) path(name string) string { return filepath.Join(filepath.Dir(e.File), name) }

func (e *Edit) added(what string) {
	e.Adds = append(e.Adds, what)
	e.changed = true
}

// list returns the list under a key, which it adds if need be. It refuses one that an anchor shares with another place.
func (e *Edit) list(in *yaml.Node, key string) (*yaml.Node, error) {
	list := yamlfile.Get(in, key)
	switch {
	case list == nil && yamlfile.Get(in, "<<") == nil:
		list = yamlfile.List()
		yamlfile.Remove(in, key)
		in.Content = append(in.Content, field(key, list)...)
	case list == nil || list.Kind != yaml.SequenceNode || list.Anchor != "":
		return nil, fmt.Errorf("%s: %s is not a plain list, so add nodemend to it by hand", e.File, key)
	case len(list.Content) == 0:
		list.Style = 0
	}
	return list, nil
}

// field makes a key with its value, to add to a mapping's content.
func field(key string, value *yaml.Node) []*yaml.Node {
	return []*yaml.Node{yamlfile.String(key), value}
}

func textField(key, value string) []*yaml.Node { return field(key, yamlfile.String(value)) }

func mapping(fields ...[]*yaml.Node) *yaml.Node { return yamlfile.Mapping(slices.Concat(fields...)...) }

func listOfOne(item *yaml.Node) *yaml.Node { return yamlfile.Flow(yamlfile.List(item)) }

// tlsConfig is the field that both programs take for a private CA. It is nil if the site has none.
func (s Site) tlsConfig() []*yaml.Node {
	if s.CAFile == "" {
		return nil
	}
	return field("tls_config", mapping(textField("ca_file", s.CAFile)))
}

// Write replaces the file, unless its program's own checker refuses the result. It keeps the first original.
func (e *Edit) Write(ctx context.Context) error {
	for name, data := range e.beside {
		if err := wholefile.Write(e.path(name), data); err != nil {
			return err
		}
	}
	if err := e.writeToken(); err != nil || !e.changed {
		return err
	}
	edited, err := e.encode()
	if err != nil {
		return err
	}
	if err := e.check(ctx, edited); err != nil {
		return err
	}
	if _, err := os.Lstat(e.Backup()); errors.Is(err, fs.ErrNotExist) {
		if err := os.WriteFile(e.Backup(), e.original, 0o600); err != nil {
			return err
		}
	}
	return wholefile.Write(e.File, edited)
}

func (e *Edit) encode() ([]byte, error) {
	edited, err := yamlfile.Encode(&e.document)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", e.File, err)
	}
	if err := yaml.Unmarshal(edited, &yaml.Node{}); err != nil {
		return nil, fmt.Errorf("%s is unchanged, since the result would not be valid, so add nodemend to it by hand: %w", e.File, err)
	}
	return edited, nil
}

// Backup names the copy of the file as it was before nodemend first changed it.
func (e *Edit) Backup() string { return e.File + ".before-nodemend" }

func (e *Edit) check(ctx context.Context, edited []byte) error {
	if _, err := exec.LookPath(e.checker[0]); errors.Is(err, exec.ErrNotFound) {
		e.Notes = append(e.Notes, e.checker[0]+" is not installed, so the result was not checked")
		return nil
	}
	draft, err := os.CreateTemp(filepath.Dir(e.File), ".draft-*.yml")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = draft.Write(edited)
	if err := errors.Join(err, draft.Close()); err != nil {
		return err
	}
	if out, err := exec.CommandContext(ctx, e.checker[0], append(e.checker[1:], draft.Name())...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s is unchanged, since %s refuses the result: %s", e.File, e.checker[0], text.Excerpt(string(out), 1500))
	}
	return nil
}
