package manual_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/shlex"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/cli"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/scenario"
)

func TestMain(m *testing.M) { scenario.Main(m, cli.Main) }

var (
	// A block is saved under the file name that ends the sentence before it. A comment holds lines of a scenario.
	block = regexp.MustCompile("(?sm)^<!-- scenario\n(.*?)-->|(?:`([\\w./]+\\.\\w+)`:\n\n)?^ *```(\\w+)\n(.*?)^ *```")
	// In a console block, the lines up to the next prompt are the command's output.
	invocation = regexp.MustCompile(`(?m)^ *(?:\$ )?kubectl openstack (.*?)(?: > (\S+))?(?: +[|#].*)?$`)
	prompt     = regexp.MustCompile(`(?m)^\$ `)

	// These pages are followed from the top, so nothing may fail. The others also name clusters and files that only a reader has.
	tutorials = []string{"README.md", "getting-started.md", "policies.md", "changes.md", "symptoms.md", "pod-network.md", "paths.md"}
)

const usageError = `unknown (command|flag|shorthand)|invalid argument|no rule matches|wrong number|accepts .* arg|required flag|needs an argument`

// Each page becomes a scenario against the in-process cloud.
func TestTheExamplesInThePagesRunAndPrintWhatTheyShow(t *testing.T) {
	dir, outputs := filepath.Join(t.TempDir(), "pages"), 0
	if err := os.Mkdir(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	for path, text := range pages(t) {
		page := pageScript{t: t, name: filepath.Base(path)}
		for _, found := range block.FindAllStringSubmatch(text, -1) {
			page.add(found[1], found[2], found[3], found[4])
		}
		outputs += page.outputs
		if err := os.WriteFile(filepath.Join(dir, page.name+".txtar"), txtar.Format(&page.archive), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if outputs < 10 {
		t.Errorf("only %d examples show their output", outputs)
	}
	scenario.RunScripts(t, dir, scenario.InProcess)
}

type pageScript struct {
	t       *testing.T
	name    string
	archive txtar.Archive
	outputs int
}

func (p *pageScript) line(format string, args ...any) {
	p.archive.Comment = fmt.Appendf(p.archive.Comment, format+"\n", args...)
}

func (p *pageScript) file(content string) (name string) {
	name = fmt.Sprint(".block-", len(p.archive.Files))
	p.archive.Files = append(p.archive.Files, txtar.File{Name: name, Data: []byte(content)})
	return name
}

func (p *pageScript) add(setUp, fileName, language, content string) {
	switch {
	case setUp != "":
		p.line("%s", setUp)
	case language == "sh":
		for _, command := range invocation.FindAllStringSubmatch(strings.ReplaceAll(content, "\\\n", " "), -1) {
			p.run(command, slices.Contains(tutorials, p.name))
		}
	case language == "console":
		for _, example := range prompt.Split(content, -1) {
			first, output, _ := strings.Cut(example, "\n")
			if command := invocation.FindStringSubmatch(first); command != nil {
				p.run(command, true)
				p.line("shows %s", p.file(output))
				p.outputs++
			}
		}
	case fileName != "":
		p.line("mkdir %s\ncp %s %s", filepath.Dir(fileName), p.file(content), fileName)
	}
}

func (p *pageScript) run(command []string, mustWork bool) {
	args, err := shlex.Split(command[1])
	if err != nil {
		p.t.Fatalf("%s: %v", command[0], err)
	}
	// watch never ends, so only its flags are tried.
	if args[0] == "watch" {
		args = append(args, "--help")
	}
	quoted := "'" + strings.Join(args, "' '") + "'"
	if mustWork {
		p.line("exits 0,3,4 kubectl-openstack %s", quoted)
	} else {
		p.line("exits 0,1,3,4 kubectl-openstack %s\n! stderr '%s'", quoted, usageError)
	}
	if command[2] != "" {
		p.line("cp stdout %s", command[2])
	}
}
