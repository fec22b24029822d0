package config

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/nodemend/nodemend/internal/lib/secret"
	"github.com/nodemend/nodemend/internal/lib/text"
)

// maxSecretLines is the old value and the new. More would be some other file, whose lines are no secret.
const maxSecretLines = 2

// Secret is a file that holds a token or a password. The zero value means that none is set.
type Secret struct {
	path string
	// place is where the configuration names it.
	place string
}

// SecretAt is for a file that something other than the configuration names, such as a variable.
func SecretAt(path, place string) Secret { return Secret{path: path, place: place} }

// Set reports whether the configuration names a file.
func (s Secret) Set() bool { return s.path != "" }

// Read returns a secret that nodemend shows to others, or "" if none is set.
func (s Secret) Read() (string, error) {
	lines, err := s.lines(1, "one line of plain text")
	return first(lines), err
}

// Accepted returns the values of a secret that others show to nodemend, or none if it is not set.
func (s Secret) Accepted() ([]string, error) {
	return s.lines(maxSecretLines, "one line of plain text, or two during a rotation")
}

// First returns the accepted value that nodemend's own commands use.
func (s Secret) First() (string, error) {
	lines, err := s.Accepted()
	return first(lines), err
}

// Source reads the accepted values at each use. It is nil if none is set.
func (s Secret) Source() secret.Source {
	if !s.Set() {
		return nil
	}
	return s.Accepted
}

// Exposed gives the secret's file if every user of the machine may read it, and otherwise "".
func (s Secret) Exposed() string {
	if info, err := os.Stat(s.path); err != nil || info.Mode()&0o004 == 0 {
		return ""
	}
	for dir := filepath.Dir(s.path); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if info, err := os.Stat(dir); err == nil && info.Mode()&0o001 == 0 {
			return ""
		}
	}
	return s.path
}

func (s Secret) lines(most int, want string) (lines []string, _ error) {
	if !s.Set() {
		return nil, nil
	}
	data, err := os.ReadFile(s.path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.place, err)
	}
	for line := range strings.Lines(string(text.Decode(data))) {
		if line = strings.TrimSpace(line); line != "" {
			lines = append(lines, line)
		}
	}
	plain := !strings.ContainsAny(strings.Join(lines, ""), "\r\x00")
	// A comment must not become a token.
	commented := len(lines) > 1 && (lines[0][0] == '#' || lines[1][0] == '#')
	if len(lines) == 0 || len(lines) > most || !plain || commented {
		return nil, fmt.Errorf("%s: %s must hold %s", s.place, s.path, want)
	}
	return lines, nil
}

func first(lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	return lines[0]
}
