package scenario

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/testcloud"
)

// Backend is what scripts run against.
type Backend int

// With Offline there is no cluster and no cloud.
const (
	Offline Backend = iota
	InProcess
	OnLab
)

// RunScripts runs the scripts in a directory, which may be relative to testdata/scenarios. docs/contributing.md lists their commands.
func RunScripts(t *testing.T, dir string, backend Backend) {
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(testcloud.Root, "testdata", "scenarios", dir)
	}
	t.Run(filepath.Base(dir), func(t *testing.T) {
		commands := map[string]func(*testscript.TestScript, bool, []string){}
		for name, command := range scriptCommands {
			commands[name] = command.adapt(name)
		}
		testscript.Run(t, testscript.Params{
			Dir:                dir,
			Cmds:               commands,
			RequireUniqueNames: true,
			UpdateScripts:      os.Getenv("UPDATE_SCRIPTS") != "",
			Setup:              func(env *testscript.Env) error { return setUp(env, backend) },
			Condition: func(condition string) (bool, error) {
				switch condition {
				case "lab":
					return backend == OnLab, nil
				case "epoxy":
					return backend == OnLab && labRelease() == condition, nil
				}
				return false, fmt.Errorf("unknown condition %q", condition)
			},
		})
	})
}

// script is one running script.
type script struct {
	*testscript.TestScript
	*World
	t       testing.TB
	negated bool
}

type scriptKey struct{}

func setUp(env *testscript.Env, backend Backend) error {
	s := &script{t: env.T().(testing.TB)}
	env.Values[scriptKey{}] = s
	binary, err := build()
	if err != nil {
		// Scripts that only call the APIs do not need it.
		s.t.Log(err)
	} else {
		env.Setenv("PATH", filepath.Dir(binary)+string(os.PathListSeparator)+env.Getenv("PATH"))
	}
	env.Setenv("HOME", filepath.Join(env.WorkDir, ".home"))
	env.Setenv("ROOT", testcloud.Root)
	switch backend {
	case InProcess:
		s.use(Fake(s.t, testcloud.Options{}), env.Setenv)
	case OnLab:
		s.use(Lab(s.t), env.Setenv)
	}
	return os.Mkdir(env.Getenv("HOME"), 0o700)
}

func (s *script) use(world *World, setenv func(name, value string)) {
	s.World = world
	for _, setting := range world.Env() {
		name, value, _ := strings.Cut(setting, "=")
		setenv(name, value)
	}
}

type command struct {
	usage string
	run   func(s *script, args []string)
	// offline commands need no cloud; negatable ones may follow "!".
	offline, negatable bool
}

func (c command) adapt(name string) func(*testscript.TestScript, bool, []string) {
	required := 0
	for word := range strings.FieldsSeq(c.usage) {
		if !strings.ContainsAny(word, "[]") {
			required++
		}
	}
	return func(ts *testscript.TestScript, negated bool, args []string) {
		s := ts.Value(scriptKey{}).(*script)
		s.TestScript, s.negated = ts, negated
		switch {
		case len(args) < required, negated && !c.negatable:
			ts.Fatalf("usage: %s %s", name, c.usage)
		case s.World == nil && !c.offline:
			ts.Fatalf("%s needs a cloud, and offline scripts have none", name)
		}
		c.run(s, args)
	}
}

// expect fails the script unless holds is true, or false after "!".
func (s *script) expect(holds bool, format string, args ...any) {
	if holds == s.negated {
		s.Fatalf(format, args...)
	}
}

func (s *script) number(word string) int {
	n, err := strconv.Atoi(word)
	s.Check(err)
	return n
}

// expand is Cloud.Expand where there is a cloud.
func (s *script) expand(word string) string {
	if s.World == nil {
		return word
	}
	return s.Expand(word)
}

// options splits leading -name=value words from the rest.
func options(args []string) (map[string]string, []string) {
	given := map[string]string{}
	for len(args) > 1 && strings.HasPrefix(args[0], "-") {
		name, value, _ := strings.Cut(args[0][1:], "=")
		given[name], args = value, args[1:]
	}
	return given, args
}
