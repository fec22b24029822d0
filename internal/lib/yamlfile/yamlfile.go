// Package yamlfile reads the YAML that people write: strictly, and with a file and line for each mistake.
//
// The YAML library's own strict mode stops at custom types, forgets lines once decoded, and speaks of
// Go types, so this package walks the library's tree itself.
package yamlfile

import (
	"bytes"
	"errors"
	"io"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/nodemend/nodemend/internal/lib/text"
)

// MaxSize is the largest file that is read.
const MaxSize = 4 << 20

// At is a value with the line that it stands on. Line is 0 if the key was left out.
type At[T any] struct {
	Value T
	Line  int
}

// Set reports whether the file gave a value.
func (a At[T]) Set() bool { return a.Line != 0 }

// Or returns the value, or fallback if the file gave none.
func (a At[T]) Or(fallback T) T {
	if a.Set() {
		return a.Value
	}
	return fallback
}

func (a *At[T]) locate(line int) reflect.Value {
	a.Line = line
	return reflect.ValueOf(&a.Value).Elem()
}

// Shorthand is implemented by a struct that may also be written as the value of one of its keys.
type Shorthand interface{ ShorthandKey() string }

// Extended is implemented by a struct that has keys besides those of its fields. MoreKeys returns the
// pointer that each is read into, and the same pointers at every call.
type Extended interface{ MoreKeys() map[string]any }

// Delegate is implemented by a type that is read through another. YAMLTarget returns a pointer to
// that one, and a function to call once it is filled in.
type Delegate interface {
	YAMLTarget() (target any, finish func())
}

var syntaxError = regexp.MustCompile(`^yaml: (?:line (\d+): )?(.*)`)

// Decode reads data into the struct at target, leaving alone the fields that it does not mention.
// It reports whether it added no finding.
func Decode[T any](file string, data []byte, target *T, findings *Findings) bool {
	before := len(*findings)
	if len(data) > MaxSize {
		findings.Add(file, 0, "the file is larger than %d MiB", MaxSize>>20)
		return false
	}
	data = text.Decode(data)
	if bytes.IndexByte(data, 0) >= 0 {
		findings.Add(file, 1, "the file has zero bytes, as UTF-32 does, or UTF-16 with no byte order mark; save it as UTF-8")
		return false
	}
	garbled := !utf8.Valid(data)
	documents := newDecoder(data)
	seen := false
	for {
		var document yaml.Node
		err := documents.Decode(&document)
		if errors.Is(err, io.EOF) {
			return len(*findings) == before
		}
		if err != nil {
			line, message := explainSyntax(err, Lines(data))
			findings.Add(file, line, "not valid YAML: %s", message)
			return false
		}
		if len(document.Content) == 0 || isNull(document.Content[0]) {
			continue
		}
		if seen {
			findings.Add(file, document.Content[0].Line, "a second YAML document; put it in a file of its own")
			return false
		}
		seen = true
		w := walker{file: file, findings: findings, budget: maxNodes, garbled: garbled}
		w.value(document.Content[0], reflect.ValueOf(target).Elem(), "the file")
	}
}

// newDecoder replaces the bytes that are not UTF-8, which the library would refuse even in a comment.
func newDecoder(data []byte) *yaml.Decoder {
	return yaml.NewDecoder(bytes.NewReader(bytes.ToValidUTF8(data, []byte(string(utf8.RuneError)))))
}

func isOddSpace(r rune) bool { return r > unicode.MaxASCII && unicode.Is(unicode.Zs, r) }

func explainSyntax(err error, lines []string) (line int, message string) {
	parts := syntaxError.FindStringSubmatch(err.Error())
	if parts == nil {
		return 1, err.Error()
	}
	line, _ = strconv.Atoi(parts[1]) // the library leaves out line 1
	message = parts[2]
	if strings.Contains(message, "cannot start any token") {
		message += " (indent with spaces and not tabs; quote a value that starts with %, @ or `)"
	}
	// The parser stumbles only on the line after one whose colon it has not seen.
	for n := min(line+1, len(lines)); n >= max(line-1, 1); n-- {
		if strings.ContainsFunc(lines[n-1], isOddSpace) {
			return n, message + " (this line has a no-break or other special space, which YAML does not take for a space)"
		}
	}
	return max(line, 1), message
}
