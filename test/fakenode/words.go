package fakenode

import (
	"errors"
	"fmt"
	"strings"
)

// plain is what means nothing to a shell outside quotes.
const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./:,"

// splitWords splits a command as a POSIX shell would. It refuses whatever a shell would expand or
// act on, so a word that was quoted wrongly fails the test.
func splitWords(command string) (words []string, err error) {
	var word strings.Builder
	inWord := false
	for rest := command + " "; rest != ""; {
		c := rest[0]
		rest = rest[1:]
		switch {
		case c == ' ':
			if inWord {
				words = append(words, word.String())
				word.Reset()
			}
		case c == '\'':
			quoted, after, closed := strings.Cut(rest, "'")
			if !closed {
				return nil, errors.New("a quote is not closed")
			}
			word.WriteString(quoted)
			rest = after
		case c == '\\' && strings.HasPrefix(rest, "'"):
			word.WriteByte('\'')
			rest = rest[1:]
		case strings.IndexByte(plain, c) >= 0:
			word.WriteByte(c)
		default:
			return nil, fmt.Errorf("%q is not quoted", c)
		}
		inWord = c != ' '
	}
	return words, nil
}

// JoinWords quotes each word for a POSIX shell, and makes one command of them.
func JoinWords(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	return strings.Join(quoted, " ")
}
