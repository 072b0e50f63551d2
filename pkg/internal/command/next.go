package command

import (
	"errors"
	"strings"
)

// Next is the command that an error tells the user to run. Wrap it with %w, so that Explain can complete it.
type Next struct{ Command }

func (n Next) Error() string { return n.String() }

// Explain returns an error's text, in which a Next has the flags that flagsFor gives for it.
func Explain(err error, flagsFor func(Command) []Argument) string {
	text := err.Error()
	next, ok := errors.AsType[Next](err)
	if !ok {
		return text
	}
	at := strings.LastIndex(text, next.Error())
	if at < 0 {
		return text
	}
	return text[:at] + Run{Plugin: flagsFor(next.Command)}.Line(next.Command) + text[at+len(next.Error()):]
}
