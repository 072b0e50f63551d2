package report

import (
	"bufio"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/command"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/views"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
)

//go:embed html
var htmlFiles embed.FS

type htmlPage struct {
	Export
	htmlAssets
	Title, Taken, State, Verdict string
	// Causes is set if there are fewer causes of errors than errors.
	Causes     string
	Tiles      []htmlTile
	FactRows   [][3]string
	Drawings   []drawing
	Undrawn    []string
	Categories []string
	Groups     []htmlGroup
	Skips      [][]policy.Skip
}

// htmlAssets are the style and the script of a page, and a content security policy that allows these two and nothing else.
type htmlAssets struct {
	Policy string
	Style  template.CSS
	Script template.JS
}

type htmlTile struct {
	Status, Label string
	Count         int
}

// htmlGroup is the findings of one rule, status and cause that nothing else explains, with their effects.
type htmlGroup struct {
	Rule, Status, Cause, Why string
	Findings, Effects        []policy.Finding
}

// HTML writes one page that needs no other file and can load none.
func (e Export) HTML(out io.Writer, topology *views.Topology) error {
	links := linkCauses(e.Findings)
	p := e.htmlPage(topology, links)
	var err error
	if p.htmlAssets, err = inlineAssets(); err != nil {
		return err
	}
	return writeHTML(out, "page.html", links, p)
}

func writeHTML(out io.Writer, name string, links causeLinks, data any) error {
	layout, err := template.New(name).Funcs(template.FuncMap{
		"text": Escape, "evidence": evidenceText, "action": actionText, "waiver": waiverText, "count": count,
		"advice": adviceParts, "prose": proseParts, "status": status, "category": categoryOf,
		"causes": links.causesOf,
	}).ParseFS(htmlFiles, "html/"+name, "html/parts.html")
	if err != nil {
		return err
	}
	buffered := bufio.NewWriter(out)
	if err := layout.Execute(buffered, data); err != nil {
		return err
	}
	return buffered.Flush()
}

func (e Export) htmlPage(topology *views.Topology, links causeLinks) *htmlPage {
	p := &htmlPage{
		Export: e, Title: heading(e.Cluster, e.Cloud), Taken: e.TakenAt.UTC().Format(time.DateTime),
		Drawings: draw(topology), Undrawn: topology.Unknown, Groups: e.htmlGroups(links),
		Skips: groupBy(e.Skipped, func(skip policy.Skip) string { return skip.Rule }),
		Tiles: []htmlTile{
			{"error", "Errors", e.Summary.Errors}, {"warning", "Warnings", e.Summary.Warnings},
			{"info", "Info", e.Summary.Info}, {"waived", "Waived", e.Summary.Waived},
		},
	}
	if e.Summary.Known > 0 {
		p.Tiles = append(p.Tiles, htmlTile{"known", "Known", e.Summary.Known})
	}
	p.State, p.Verdict = e.verdict()
	causes := slices.DeleteFunc(links.mainCauses(), func(cause []policy.Finding) bool {
		return !slices.ContainsFunc(slices.Concat(cause, links.effectsOf(cause)), func(f policy.Finding) bool { return status(f) == string(policy.Error) })
	})
	if len(causes) < e.Summary.Errors {
		p.Causes = count(len(causes), "cause")
	}
	for _, ofCategory := range groupBy(e.Findings, func(f policy.Finding) string { return categoryOf(f.Rule) }) {
		p.Categories = append(p.Categories, categoryOf(ofCategory[0].Rule))
	}
	for _, name := range slices.Sorted(maps.Keys(e.Facts)) {
		fact := e.Facts[name]
		p.FactRows = append(p.FactRows, [3]string{strings.ReplaceAll(name, "_", " "), (&page{}).spell(fact.Value), fact.Origin})
	}
	return p
}

func inlineAssets() (assets htmlAssets, err error) {
	style, err := htmlFiles.ReadFile("html/page.css")
	if err != nil {
		return assets, err
	}
	script, err := htmlFiles.ReadFile("html/page.js")
	if err != nil {
		return assets, err
	}
	// A browser hashes the text with plain line ends, whatever a checkout has made of them.
	css, js := strings.ReplaceAll(string(style), "\r", ""), strings.ReplaceAll(string(script), "\r", "")
	hash := func(text string) string {
		sum := sha256.Sum256([]byte(text))
		return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
	}
	assets.Style, assets.Script = template.CSS(css), template.JS(js)
	assets.Policy = fmt.Sprintf("default-src 'none'; base-uri 'none'; style-src %s; script-src %s", hash(css), hash(js))
	return assets, nil
}

func (e Export) verdict() (state, text string) {
	s := e.Summary
	switch {
	case s.Errors > 0:
		return "error", count(s.Errors, "error") + " found"
	case s.Warnings > 0:
		return "warning", count(s.Warnings, "warning") + " found"
	case s.Skipped > 0:
		return "unproven", "Not fully checked"
	default:
		return "clean", "No problems found"
	}
}

func (e Export) htmlGroups(links causeLinks) []htmlGroup {
	why := map[string]string{}
	for _, rule := range e.Rules {
		why[rule.Name] = strings.Join(strings.Fields(rule.Why), " ")
	}
	var groups []htmlGroup
	// An effect of several causes stands under the first, and links to the others.
	shown := map[string]bool{}
	for _, findings := range groupBy(links.roots, func(f policy.Finding) string { return ruleAndStatus(f) + " " + f.Cause }) {
		first := findings[0]
		group := htmlGroup{Rule: first.Rule, Status: status(first), Cause: first.Cause, Why: why[first.Rule], Findings: findings}
		for _, effect := range links.effectsOf(findings) {
			if !shown[effect.Fingerprint] {
				group.Effects, shown[effect.Fingerprint] = append(group.Effects, effect), true
			}
		}
		groups = append(groups, group)
	}
	return groups
}

// textPart is a piece of a sentence, or a line of advice.
type textPart struct {
	Text   string
	IsCode bool
}

// proseParts sets apart what stands between backticks.
func proseParts(text string) []textPart {
	pieces := strings.Split(Escape(text), "`")
	if len(pieces)%2 == 0 {
		return []textPart{{Text: Escape(text)}}
	}
	parts := make([]textPart, len(pieces))
	for i, piece := range pieces {
		parts[i] = textPart{piece, i%2 == 1}
	}
	return parts
}

func adviceParts(finding policy.Finding) (lines []textPart) {
	for _, line := range adviceLines(finding) {
		lines = append(lines, textPart{line, isCommandOf(finding, line)})
	}
	return lines
}

func isCommandOf(finding policy.Finding, line string) bool {
	return slices.ContainsFunc(finding.Commands, func(arguments []string) bool { return command.Line(arguments) == line })
}
