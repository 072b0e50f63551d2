// Package command turns argument lists into lines that a user can paste into a shell.
package command

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
)

const (
	// endOfOptions stands before the operands, so that one which begins with a dash is no option.
	endOfOptions = "--"
	// forManagement sends a kubectl command to the cluster that holds the Cluster API objects.
	forManagement = "--management"
)

// Command is a suggestion as a policy gives it: ["kubectl", "describe", "pod", ["-n", namespace], "--", name].
type Command []Argument

// Argument is one word, or an option with its value.
type Argument struct {
	Word  string
	Value *string
}

// Option returns an option with its value.
func Option(name, value string) Argument { return Argument{Word: name, Value: &value} }

// New returns a command of words that the program itself chose.
func New(words ...string) Command {
	c := make(Command, len(words))
	for i, word := range words {
		c[i].Word = word
	}
	return c
}

// Plugin returns one of the plugin's own commands.
func Plugin(words ...string) Command { return append(New("kubectl", "openstack"), New(words...)...) }

// With adds options.
func (c Command) With(options ...Argument) Command {
	end := c.operandsAt()
	return slices.Concat(c[:end], options, c[end:])
}

// On adds operands.
func (c Command) On(operands ...string) Command {
	if c.operandsAt() == len(c) {
		operands = append([]string{endOfOptions}, operands...)
	}
	return slices.Concat(c, New(operands...))
}

func (c Command) operandsAt() int {
	if at := slices.Index(c, Argument{Word: endOfOptions}); at >= 0 {
		return at
	}
	return len(c)
}

// Arguments returns what the program is to be given. It leaves out "--" where no operand needs it.
func (c Command) Arguments() []string { return c.argumentsWith(nil) }

// argumentsWith puts more options last, or as late as they can stand.
func (c Command) argumentsWith(more []Argument) []string {
	end := c.operandsAt()
	operands := c[min(end+1, len(c)):]
	ordered := slices.Concat(c[:end], operands, more)
	if slices.ContainsFunc(operands, func(operand Argument) bool { return looksLikeOption(operand.Word) }) {
		ordered = slices.Concat(c[:end], more, c[end:])
	}
	var words []string
	for _, argument := range ordered {
		switch {
		case argument.Value == nil:
			words = append(words, argument.Word)
		case looksLikeOption(*argument.Value):
			words = append(words, argument.Word+"="+*argument.Value)
		default:
			words = append(words, argument.Word, *argument.Value)
		}
	}
	return words
}

func looksLikeOption(word string) bool { return strings.HasPrefix(word, "-") }

// String is the command for a shell, with no flags of a run.
func (c Command) String() string { return Line(c.Arguments()) }

// ErrForm is what a policy is told that gives a command in another form.
var ErrForm = errors.New(`a command is a list of arguments, such as ["kubectl", "describe", "pod", ["-n", namespace], "--", name]`)

// UnmarshalJSON refuses text, since nothing could quote it.
func (c *Command) UnmarshalJSON(text []byte) error {
	var items []json.RawMessage
	if json.Unmarshal(text, &items) != nil || len(items) == 0 {
		return ErrForm
	}
	*c = make(Command, len(items))
	for i, item := range items {
		var pair []json.RawMessage
		if json.Unmarshal(item, &pair) == nil && len(pair) == 2 {
			name, _ := wordOf(pair[0])
			value, isWord := wordOf(pair[1])
			if !isWord || !looksLikeOption(name) || c.operandsAt() < i {
				return fmt.Errorf(`%s is not an option with its value, before any "--"; %w`, item, ErrForm)
			}
			(*c)[i] = Option(name, value)
			continue
		}
		word, isWord := wordOf(item)
		if !isWord {
			return fmt.Errorf("%s is neither a string nor a number; %w", item, ErrForm)
		}
		(*c)[i].Word = word
	}
	return nil
}

func wordOf(item json.RawMessage) (word string, ok bool) {
	if item[0] == '"' {
		err := json.Unmarshal(item, &word)
		return word, err == nil
	}
	var number json.Number
	err := json.Unmarshal(item, &number)
	return number.String(), err == nil && number != ""
}
