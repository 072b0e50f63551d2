// Package shell reads a printed command as bash would.
package shell

import (
	"errors"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

var errNotSimple = errors.New("the text is not one simple command")

// Arguments returns what the command's program would be given. It fails if the text would do anything else.
func Arguments(text string) ([]string, error) {
	file, err := syntax.NewParser().Parse(strings.NewReader(text), "")
	if err != nil {
		return nil, err
	}
	if len(file.Stmts) != 1 {
		return nil, errNotSimple
	}
	statement := file.Stmts[0]
	call, isCall := statement.Cmd.(*syntax.CallExpr)
	if !isCall || len(call.Assigns)+len(statement.Redirs) > 0 || statement.Background || statement.Negated {
		return nil, errNotSimple
	}
	return expand.Fields(&expand.Config{Env: expand.ListEnviron("HOME=/home/user")}, call.Args...)
}
