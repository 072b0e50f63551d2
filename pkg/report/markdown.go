package report

import (
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/command"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/diff"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
)

const (
	// longestMarkdown fits a comment on a pull request, which GitHub limits to 65,536 characters.
	longestMarkdown = 60_000
	shownInMarkdown = 10
)

// markdown collects whole blocks, so that a page can be cut between any two. The verdict is in the first.
type markdown struct{ blocks []string }

func (m *markdown) add(format string, arguments ...any) {
	m.blocks = append(m.blocks, fmt.Sprintf(format, arguments...))
}

func (m *markdown) write(out io.Writer) error {
	size := 0
	for i, block := range m.blocks {
		if size += len(block) + len("\n\n"); size > longestMarkdown {
			m.blocks = append(m.blocks[:i], "**The report is cut here.** `-o wide` gives all of it.")
			break
		}
	}
	_, err := io.WriteString(out, strings.Join(m.blocks, "\n\n")+"\n")
	return err
}

var (
	// inertWord is a word in which no renderer finds markup, a link, a mention or an emoji.
	inertWord = regexp.MustCompile(`^[("]?[\pL\pN]+(?:[-'/][\pL\pN]+|\.\pN+)*['")]*[.,:;]?$`)
	backticks = regexp.MustCompile("`+")
)

// markdownText puts every other word in a code span, since a backslash stops neither mentions nor links.
func markdownText(text string) string {
	words := strings.Split(Escape(text), " ")
	for i, word := range words {
		if word != "" && !inertWord.MatchString(word) {
			core := strings.TrimRight(word, ".,:;)")
			if core == "" {
				core = word
			}
			words[i] = codeSpan(core) + word[len(core):]
		}
	}
	return strings.Join(words, " ")
}

func codeSpan(text string) string {
	if text = Escape(text); strings.Contains(text, "`") {
		return fence(text, 1) + " " + text + " " + fence(text, 1)
	}
	return "`" + text + "`"
}

// fence is longer than any run of backticks in the text.
func fence(text string, shortest int) string {
	for _, run := range backticks.FindAllString(text, -1) {
		shortest = max(shortest, len(run)+1)
	}
	return strings.Repeat("`", shortest)
}

func (m *markdown) list(title string, items []string) {
	if len(items) == 0 {
		return
	}
	shown, hidden := foldAt(Style{}, items, 2*shownInMarkdown)
	block := "**" + title + "**\n"
	for _, item := range shown {
		block += "\n- " + item
	}
	if len(hidden) > 0 {
		block += fmt.Sprintf("\n- and %d more", len(hidden))
	}
	m.add("%s", block)
}

func (m *markdown) sentences(title string, sentences []string) {
	items := make([]string, len(sentences))
	for i, sentence := range sentences {
		items[i] = markdownText(sentence)
	}
	m.list(title, items)
}

func (m *markdown) skipped(skips []policy.Skip) {
	var items []string
	for _, ofReason := range groupBy(skips, func(skip policy.Skip) string { return skip.Reason }) {
		var rules []string
		for _, skip := range ofReason {
			rules = append(rules, codeSpan(skip.Rule))
		}
		items = append(items, strings.Join(rules, ", ")+": "+markdownText(ofReason[0].Reason))
	}
	m.list("Not checked", items)
}

func markdownHeadline(finding policy.Finding) string {
	return fmt.Sprintf("**%s** %s: %s (%s)", status(finding), codeSpan(finding.Subject.String()), markdownText(finding.Message), codeSpan(finding.Rule))
}

func markdownHeadlines(findings []policy.Finding) []string {
	lines := make([]string, len(findings))
	for i, finding := range findings {
		lines[i] = markdownHeadline(finding)
	}
	return lines
}

// findings writes each cause with its advice and its effects.
func (m *markdown) findings(findings []policy.Finding) {
	links := linkCauses(findings)
	for _, ofRule := range groupBy(links.roots, ruleAndStatus) {
		shown, hidden := foldAt(Style{}, ofRule, shownInMarkdown)
		for _, finding := range shown {
			block := "- " + markdownHeadline(finding)
			if finding.Was != "" {
				block += "\n  - " + markdownText(wasText(finding))
			}
			for _, line := range adviceLines(finding) {
				if slices.ContainsFunc(finding.Commands, func(arguments []string) bool { return command.Line(arguments) == line }) {
					block += "\n  - " + codeSpan(line)
				} else {
					block += "\n  - " + markdownText(line)
				}
			}
			effects, more := fold(Style{}, markdownHeadlines(links.effectsOf([]policy.Finding{finding})))
			for _, effect := range effects {
				block += "\n  - This causes: " + effect
			}
			if len(more) > 0 {
				block += fmt.Sprintf("\n  - This causes %d more.", len(more))
			}
			m.add("%s", block)
		}
		if len(hidden) > 0 {
			m.add("- and %d more of %s", len(hidden), codeSpan(hidden[0].Rule))
		}
	}
}

func (m *markdown) report(r *Report) {
	s, verdict := r.Summary, "No problems found."
	if !s.isClean() || s.Info+s.Waived+s.Known > 0 {
		verdict = fmt.Sprintf("%s, %s, %d info, %d waived, %d known.", count(s.Errors, "error"), count(s.Warnings, "warning"), s.Info, s.Waived, s.Known)
	}
	if s.Skipped > 0 {
		verdict += " " + count(s.Skipped, "rule") + " skipped, so there may be more."
	}
	m.add("### %s\n\n**%s** Checked %s with %s.", markdownText(datedHeading(r.Cluster, r.Cloud, r.TakenAt)), verdict, count(s.Nodes, "node"), count(len(s.Checked), "rule"))
	if r.Cluster.Unreachable != "" {
		m.add("The cluster was not read: %s", markdownText(r.Cluster.Unreachable))
	}
	m.matrix(r.Probes)
	m.skipped(r.Skipped)
	m.sentences("Notices", r.Notices)
	accepted := func(finding policy.Finding) bool { return finding.Waiver != nil }
	if open := slices.DeleteFunc(slices.Clone(r.Findings), accepted); len(open) > 0 {
		m.add("**Findings**")
		m.findings(open)
	}
	m.list("Waived or known", markdownHeadlines(slices.DeleteFunc(slices.Clone(r.Findings), func(f policy.Finding) bool { return !accepted(f) })))
}

// Markdown writes the report for a pull request or a chat.
func (r *Report) Markdown(out io.Writer) error {
	m := &markdown{}
	m.report(r)
	return m.write(out)
}

// Markdown writes the outcome of each cluster, and then the reports, the worst first.
func (f *Fleet) Markdown(out io.Writer) error {
	m := &markdown{}
	m.add("## %s", f.Summary.sentence())
	var outcomes []string
	for _, cluster := range f.Clusters {
		_, result := cluster.result()
		outcomes = append(outcomes, codeSpan(cluster.Name)+": "+markdownText(strings.TrimSuffix(result+": "+cluster.Error, ": ")))
	}
	m.list("Clusters", outcomes)
	m.sentences("Notices", f.Notices)
	for _, cluster := range f.checked() {
		m.report(cluster.Report)
	}
	return m.write(out)
}

// DiffMarkdown writes diffs for a pull request or a chat. Failures names the clusters of a fleet that were not compared, and why.
func DiffMarkdown(out io.Writer, diffs []*diff.Diff, failures []string) error {
	m := &markdown{}
	m.sentences("Clusters that were not compared", failures)
	// A page that is cut must not lose a new finding to a cluster that has none.
	diffs = slices.Clone(diffs)
	slices.SortStableFunc(diffs, func(a, b *diff.Diff) int {
		return len(b.Findings.New) + len(b.Skipped) - len(a.Findings.New) - len(a.Skipped)
	})
	for _, d := range diffs {
		m.add("### %s\n\n**%s**", markdownText(diffHeading(d)), diffTally(d))
		m.skipped(d.Skipped)
		m.sentences("Notices", d.Notices)
		if len(d.Findings.New) > 0 {
			m.add("**New findings**")
			m.findings(d.Result().Findings)
		}
		var fixed, changes, gaps []string
		for _, finding := range d.Findings.Fixed {
			fixed = append(fixed, markdownHeadline(finding.Finding))
		}
		for _, change := range d.Changes {
			changes = append(changes, change.Sentences()...)
		}
		for _, gap := range d.NotCompared {
			gaps = append(gaps, gap.What+": "+gap.Reason)
		}
		m.list("Fixed findings", fixed)
		m.sentences("Changes", changes)
		m.sentences("Not compared", gaps)
	}
	return m.write(out)
}
