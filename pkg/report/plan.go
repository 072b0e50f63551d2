package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/apply"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/verbs"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/plan"
)

// shownOfVerb is how many actions of one verb are spelled out. Deletions always are.
const shownOfVerb = 10

var signColors = map[verbs.Sign]color{verbs.Adds: green, verbs.Edits: yellow, verbs.Removes: red}

// Plan writes a plan for a person. Next is the closing advice, printed if anything would run.
func Plan(out io.Writer, document *plan.Plan, style Style, next string) error {
	p := newPage(out, style)
	p.line(bold, heading(document.Cluster, document.Cloud))
	if len(document.Actions) > 0 {
		p.section("actions, in order")
		listSteps(p, document.Actions, func(step plan.Step) (plan.Step, string) { return step, notes(step) })
	}
	p.held("held", document.Held)
	p.held("dropped from the saved plan", document.Dropped)
	if len(document.Done) > 0 {
		p.section("already done")
		listSteps(p, document.Done, func(step plan.Step) (plan.Step, string) { return step, "" })
	}
	if len(document.Remaining) > 0 {
		p.section("What the plan leaves:")
		p.findings(document.Remaining)
	}
	p.skipped(document.Skipped)
	p.warnings(document.Warnings)
	p.blank()
	p.line(bold, closingCount(document))
	if len(document.Actions) > 0 && next != "" {
		p.line(plain, next)
	}
	p.release(document.Actions, document.Held)
	return p.Flush()
}

func (p *page) section(title string) {
	p.blank()
	p.line(bold, title)
}

func (p *page) warnings(warnings []string) {
	if len(warnings) > 0 {
		p.blank()
	}
	for _, warning := range warnings {
		p.item(yellow, "warning: ", plain, warning)
	}
}

func (p *page) held(title string, held []plan.Held) {
	if len(held) > 0 {
		p.section(title)
		listSteps(p, held, func(h plan.Held) (plan.Step, string) { return h.Step, "not run: " + h.Reason })
	}
}

// listSteps writes each item as its step, the step's reason, and a note.
func listSteps[T any](p *page, items []T, split func(T) (plan.Step, string)) {
	const indent = "      "
	for start, end := 0, 0; start < len(items); start = end {
		first, _ := split(items[start])
		end = len(items)
		if i := slices.IndexFunc(items[start:], func(item T) bool { step, _ := split(item); return step.Verb != first.Verb }); i >= 0 {
			end = start + i
		}
		shown := items[start:end]
		if !p.Wide && !first.Deletes && len(shown) > shownOfVerb+1 {
			shown = shown[:shownOfVerb/2]
		}
		for _, item := range shown {
			step, note := split(item)
			p.item(signColors[step.Sign], "  "+string(step.Sign)+" ", plain, step.String())
			if why := reason(step); why != "" {
				p.item(plain, indent, dim, why)
			}
			if p.Wide && len(step.Proof) > 0 {
				p.item(plain, indent, dim, "proof: "+strings.Join(step.Proof, " "))
			}
			if note != "" {
				p.item(plain, indent, yellow, note)
			}
		}
		if hidden := end - start - len(shown); hidden > 0 {
			p.item(signColors[first.Sign], "  "+string(first.Sign)+" ", dim, fmt.Sprintf("and %d more of %s (-o wide lists all)", hidden, first.Verb))
		}
	}
}

func reason(step plan.Step) string {
	why := strings.TrimPrefix(step.Why, step.Target.String()+": ")
	if len(step.Findings) > 1 {
		return fmt.Sprintf("%s, and %s", why, count(len(step.Findings)-1, "more finding"))
	}
	return why
}

func notes(step plan.Step) string {
	var all []string
	if len(step.Needs) > 0 {
		all = append(all, "allowed by --allow "+strings.Join(step.Needs, ","))
	}
	if step.NotProven != "" {
		all = append(all, "the result cannot be predicted: "+step.NotProven)
	}
	if step.Irreversible != "" {
		all = append(all, "cannot be undone")
	}
	if step.Round > 1 {
		all = append(all, "runs only if a check after the earlier actions confirms it")
	}
	return strings.Join(all, "; ")
}

func closingCount(document *plan.Plan) string {
	s := document.Summary
	text := fmt.Sprintf("Plan: %d to add, %d to change, %d to remove", s.Add, s.Change, s.Remove)
	if len(document.Actions) == 0 {
		text = "No changes"
	}
	if s.Held > 0 {
		text += fmt.Sprintf("; %d held", s.Held)
	}
	if s.NotProven > 0 {
		text += fmt.Sprintf("; %d with a result that cannot be predicted", s.NotProven)
	}
	if s.Fixes+s.Leaves > 0 {
		text += fmt.Sprintf(". The plan repairs %s and leaves %d", count(s.Fixes, "finding"), s.Leaves)
	}
	if len(document.Skipped) > 0 {
		text += ". Some rules were skipped, so there may be more to do"
	}
	return text + "."
}

// release names the flag that would run the held actions beside those that already may.
func (p *page) release(running []plan.Step, held []plan.Held) {
	var gates [][]string
	for _, h := range held {
		if len(h.Allow) > 0 {
			gates = append(gates, h.Allow)
		}
	}
	releasable := len(gates)
	if releasable == 0 {
		return
	}
	for _, step := range running {
		gates = append(gates, step.Needs)
	}
	p.line(plain, fmt.Sprintf("%s will run only with your permission. To give it, add --allow %s.",
		count(releasable, "action"), strings.Join(verbs.MergeGates(gates...), ",")))
}

// Outcome is the document of an undo, and of an apply that did not get to check again.
type Outcome struct {
	APIVersion string        `json:"apiVersion"`
	Kind       string        `json:"kind"`
	Applied    *apply.Result `json:"applied"`
}

// Applied writes the closing lines of an apply or an undo.
func Applied(out io.Writer, result *apply.Result, style Style) error {
	p := newPage(out, style)
	if result.After != nil {
		p.held("held", result.After.Held)
		p.warnings(result.After.Warnings)
		p.blank()
	}
	var counts []string
	for _, status := range []apply.Status{apply.Done, apply.Already, apply.Dropped, apply.Held, apply.Failed, apply.Skipped, apply.Interrupted} {
		if n := result.Count(status); n > 0 {
			counts = append(counts, fmt.Sprintf("%d %s", n, strings.ReplaceAll(string(status), "-", " ")))
		}
	}
	if len(counts) == 0 {
		p.line(bold, "Nothing was changed.")
	} else {
		p.line(bold, "Actions: "+strings.Join(counts, ", ")+".")
	}
	if result.Undo != nil && len(result.Undo.Permanent) > 0 {
		p.section("Undo cannot reverse these changes:")
		listSteps(p, result.Undo.Permanent, func(h plan.Held) (plan.Step, string) { return h.Step, h.Reason })
	}
	return p.Flush()
}
