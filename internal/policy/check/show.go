package check

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/lib/yamlfile"
)

// excerptWidth is how much of a long line is shown on each side of the caret.
const excerptWidth = 80

// Show gives a finding as file:line: text, and below it the line of its file with a caret.
func Show(f yamlfile.Finding, file []byte) string {
	lines := yamlfile.Lines(file)
	if f.Line < 1 || f.Line > len(lines) || strings.TrimSpace(lines[f.Line-1]) == "" {
		return text.Printable(f.String())
	}
	line := []rune(strings.ReplaceAll(lines[f.Line-1], "\t", " "))
	caret := min(column(f, lines[f.Line-1])-1, len(line))
	from, to := max(caret-excerptWidth, 0), min(caret+excerptWidth, len(line))
	return text.Printable(fmt.Sprintf("%s\n%5d | %s\n      | %s^", f, f.Line, string(line[from:to]), strings.Repeat(" ", caret-from)))
}

var (
	quoted     = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)
	firstWords = regexp.MustCompile(`^(?:[\w-]+: )?(?:\w+\.)*([\w-]+)`)
)

// column is the finding's own. Failing that, it is that of the word that the message quotes or starts
// with, and else where the line starts.
func column(f yamlfile.Finding, line string) int {
	if f.Column > 0 {
		return f.Column
	}
	word, _ := strconv.Unquote(quoted.FindString(f.Message))
	words := []string{word}
	if first := firstWords.FindStringSubmatch(f.Message); first != nil {
		words = append(words, first[1])
	}
	at := strings.IndexFunc(line, func(r rune) bool { return !unicode.IsSpace(r) && r != '-' })
	for _, word := range words {
		if i := wordIndex(line, word); i >= 0 {
			at = i
			break
		}
	}
	return len([]rune(line[:max(at, 0)])) + 1
}

// wordIndex is strings.Index for a whole word.
func wordIndex(s, word string) int {
	pattern, err := regexp.Compile(`(?:^|[^\w-])(` + regexp.QuoteMeta(word) + `)(?:$|[^\w-])`)
	if err != nil || strings.TrimSpace(word) == "" {
		return -1
	}
	if at := pattern.FindStringSubmatchIndex(s); at != nil {
		return at[2]
	}
	return -1
}

var (
	inCommand  = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	inProperty = strings.NewReplacer(":", "%3A", ",", "%2C")
)

// Annotation gives a finding as the command that makes GitHub Actions show it in a pull request.
func Annotation(f yamlfile.Finding, file []byte) string {
	level := "error"
	place := "file=" + inProperty.Replace(inCommand.Replace(filepath.ToSlash(f.File)))
	if f.Note {
		level = "warning"
	}
	if lines := yamlfile.Lines(file); f.Line >= 1 && f.Line <= len(lines) {
		place += fmt.Sprintf(",line=%d,col=%d", f.Line, column(f, lines[f.Line-1]))
	}
	return text.Printable(fmt.Sprintf("::%s %s::%s", level, place, inCommand.Replace(f.Message)))
}
