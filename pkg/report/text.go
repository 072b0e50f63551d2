package report

import (
	"bufio"
	"io"
	"os"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/term"
	"k8s.io/cli-runtime/pkg/printers"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/command"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
)

// Style is how text is laid out.
type Style struct {
	// Width is where lines wrap. At 0 they do not, so that a pipe gets whole lines.
	Width int
	// Height is that of a terminal, and otherwise 0.
	Height int
	Color  bool
	// Wide shows everything that is otherwise folded or left out.
	Wide bool
}

// StyleOf returns the style that suits a stream.
func StyleOf(out io.Writer) Style {
	style := Style{Color: printers.AllowsColorOutput(out)}
	if file, ok := out.(*os.File); ok {
		if width, height, err := term.GetSize(int(file.Fd())); err == nil {
			style.Width, style.Height = width, height
		}
	}
	return style
}

// Escape makes text from a cloud or cluster harmless on a terminal, and keeps it on one line.
func Escape(text string) string {
	if utf8.ValidString(text) && !strings.ContainsFunc(text, isControl) {
		return text
	}
	var escaped strings.Builder
	for _, r := range text {
		if isControl(r) {
			escaped.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			escaped.WriteRune(r)
		}
	}
	return escaped.String()
}

func isControl(r rune) bool {
	return unicode.IsControl(r) || unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp) || r == 0xfffe || r == 0xffff
}

// color is a terminal's code for a look.
type color string

const (
	plain  color = ""
	bold   color = "1"
	dim    color = "2"
	red    color = "31"
	green  color = "32"
	yellow color = "33"
	cyan   color = "36"
)

func severityColor(severity policy.Severity) color {
	return map[policy.Severity]color{policy.Error: red, policy.Warning: yellow, policy.Info: cyan}[severity]
}

func (s Style) paint(look color, text string) string {
	if !s.Color || look == plain || strings.TrimSpace(text) == "" {
		return text
	}
	return "\x1b[" + string(look) + "m" + text + "\x1b[0m"
}

// page writes escaped and wrapped lines. Flush returns the first error.
type page struct {
	*bufio.Writer
	Style
	// clustersOf is set for a fleet, and names the clusters that have each finding, by its fingerprint.
	clustersOf map[string][]string
}

func newPage(out io.Writer, style Style) *page {
	return &page{Writer: bufio.NewWriter(out), Style: style}
}

func (p *page) blank() { _ = p.WriteByte('\n') }

// line writes a paragraph.
func (p *page) line(look color, text string) { p.item(plain, "", look, text) }

// item writes a label and then text, whose further lines hang under its first.
func (p *page) item(labelLook color, label string, look color, text string) {
	indent := utf8.RuneCountInString(label)
	lead := p.paint(labelLook, label)
	for _, line := range wrap(Escape(text), p.Width-indent) {
		_, _ = p.WriteString(lead + p.paint(look, line) + "\n")
		lead = strings.Repeat(" ", indent)
	}
}

// verbatim writes a line to paste, which must not wrap.
func (p *page) verbatim(indent int, text string) {
	_, _ = p.WriteString(strings.TrimRight(strings.Repeat(" ", indent)+Escape(text), " ") + "\n")
}

// command writes a line for a shell, which can still be pasted where it is wrapped.
func (p *page) command(indent int, line string) {
	lines := []string{line}
	if width := p.Width - indent; width >= narrowest && utf8.RuneCountInString(line) > width {
		lines = command.Wrap(line, width)
	}
	for _, part := range lines {
		p.verbatim(indent, part)
	}
}

// narrowest is the width below which wrapping would only hinder.
const narrowest = 20

// endsInCommand splits a sentence that ends in a command, and perhaps in the names of rules.
var endsInCommand = regexp.MustCompile(`^(.*?:) ((?:kubectl|openstack|clusterctl) .*?)(?: (\[[\w/*, -]+\]))?$`)

// wrap breaks at spaces only, so that names and addresses can be copied. A command keeps a line to itself, however long.
func wrap(text string, width int) []string {
	if width < narrowest || utf8.RuneCountInString(text) <= width {
		return []string{text}
	}
	if parts := endsInCommand.FindStringSubmatch(text); parts != nil {
		lines := append(wrap(parts[1], width), parts[2])
		if parts[3] != "" {
			lines = append(lines, wrap(parts[3], width)...)
		}
		return lines
	}
	var lines []string
	line := ""
	for word := range strings.SplitSeq(text, " ") {
		switch {
		case line == "":
			line = word
		case utf8.RuneCountInString(line)+1+utf8.RuneCountInString(word) > width:
			lines, line = append(lines, line), word
		default:
			line += " " + word
		}
	}
	return append(lines, line)
}

// count is "1 node" or "2 nodes".
func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return strconv.Itoa(n) + " " + noun + "s"
}
