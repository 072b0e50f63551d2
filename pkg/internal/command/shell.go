package command

import (
	"fmt"
	"regexp"
	"runtime"
	"strings"
	"unicode"
	"unicode/utf8"
)

// zsh expands a word that begins with "=".
var plainWord = regexp.MustCompile(`^[\w@+:,./-][\w@%+=:,./-]*$`)

// Line joins arguments into one line of printable characters, which a shell splits into the same arguments.
func Line(arguments []string) string {
	words := make([]string, len(arguments))
	for i, argument := range arguments {
		words[i] = Quote(argument)
	}
	return strings.Join(words, " ")
}

// Quote makes any text one word of a shell.
func Quote(word string) string {
	switch {
	// On Windows a backslash separates folders. In every other shell it escapes the next character.
	case plainWord.MatchString(word), runtime.GOOS == "windows" && plainWord.MatchString(strings.ReplaceAll(word, `\`, "/")):
		return word
	case !utf8.ValidString(word) || strings.ContainsFunc(word, isUnprintable):
		return withEscapes(word)
	}
	// fish reads a backslash as an escape even within single quotes, so it stands outside them.
	return "'" + strings.NewReplacer("'", `'\''`, `\`, `'\\'`).Replace(word) + "'"
}

func isUnprintable(r rune) bool { return !unicode.IsPrint(r) }

// withEscapes uses $'...'. A shell that lacks the form reads a wrong word, but runs none of it, because no quote is left inside.
func withEscapes(word string) string {
	var quoted strings.Builder
	for _, b := range []byte(word) {
		if b < ' ' || b > '~' || b == '\'' || b == '\\' {
			fmt.Fprintf(&quoted, `\%03o`, b)
		} else {
			quoted.WriteByte(b)
		}
	}
	return "$'" + quoted.String() + "'"
}

// Wrap breaks a Line between its words, in the way that a shell joins again. A word that is wider than width stays whole.
func Wrap(line string, width int) []string {
	const continuation, indent = ` \`, "  "
	var lines []string
	current := ""
	for _, word := range shellWord.FindAllString(line, -1) {
		switch {
		case current == "":
			current = word
		case utf8.RuneCountInString(current+" "+word+continuation) > width:
			lines, current = append(lines, current+continuation), indent+word
		default:
			current += " " + word
		}
	}
	return append(lines, current)
}

var shellWord = regexp.MustCompile(`(?:'[^']*'|\\.|[^ ])+`)
