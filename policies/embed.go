// Package policies holds the built-in Rego: the library and the rules.
package policies

import "embed"

// Files holds lib/, rules/ and views/.
//
//go:embed */*
var Files embed.FS
