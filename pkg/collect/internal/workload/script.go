package workload

import (
	"maps"
	"regexp"
	"strings"
)

var (
	shellReference = regexp.MustCompile("^(?:\\$(\\w+)|\\$\\{(\\w+)\\}|\\$\\{[^}]*\\}|\\$[@*]|`[^`]*`)")
	assignment     = regexp.MustCompile(`^(\w+)=`)
)

// script splits a shell script into commands and words. It runs nothing: whatever the script computes is unknown.
type script struct {
	variables map[string]string
	commands  [][]string
	words     []string
	word      strings.Builder
	inWord    bool
	grown     int
}

func splitScript(text string, variables map[string]string) [][]string {
	s := script{variables: maps.Clone(variables)}
	var quote byte
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case quote != 0 && c == quote:
			quote = 0
		case quote == '\'':
			s.write(text[i : i+1])
		case c == '\\' && i+1 < len(text):
			if i++; text[i] != '\n' {
				s.write(text[i : i+1])
			}
		case c == '$' || c == '`':
			i += s.substitute(text[i:], quote != 0) - 1
		case quote != 0:
			s.write(text[i : i+1])
		case c == '"' || c == '\'':
			quote, s.inWord = c, true
		case c == '#' && !s.inWord:
			comment, _, _ := strings.Cut(text[i:], "\n")
			i += len(comment) - 1
		case strings.IndexByte("\n;&|", c) >= 0:
			s.endCommand()
		case strings.IndexByte(" \t\r<>", c) >= 0:
			s.endWord()
		default:
			s.write(text[i : i+1])
		}
	}
	s.endCommand()
	return s.commands
}

// substitute writes the value of the reference that text starts with, and returns its length.
func (s *script) substitute(text string, quoted bool) int {
	match := shellReference.FindStringSubmatch(text)
	if match == nil {
		s.write(text[:1])
		return 1
	}
	value, ok := s.variables[match[1]+match[2]]
	if s.grown += len(value); !ok || s.grown > maxValue {
		value = unknown
	}
	if quoted {
		s.write(value)
		return len(match[0])
	}
	for i, field := range strings.Fields(value) {
		if i > 0 {
			s.endWord()
		}
		s.write(field)
	}
	return len(match[0])
}

func (s *script) write(text string) {
	s.word.WriteString(text)
	s.inWord = true
}

func (s *script) endWord() {
	if !s.inWord {
		return
	}
	word := s.word.String()
	// An assignment may stand under a condition, so the variable is unknown from there on.
	if match := assignment.FindStringSubmatch(word); match != nil {
		delete(s.variables, match[1])
	}
	s.words, s.inWord = append(s.words, word), false
	s.word.Reset()
}

func (s *script) endCommand() {
	s.endWord()
	if len(s.words) > 0 {
		s.commands, s.words = append(s.commands, s.words), nil
	}
}
