// Package views reads what policies/views shows of a snapshot, and joins it to the findings: the rows of `get`,
// the picture of a report, and the page of `describe`.
//
// A view comes in parts, each of which gives some fields of every row. A part whose
// sources are unknown is left out, so a nil field means unknown, and never none.
package views

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/command"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/names"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// Problem is a finding about a row's object or one of its parts.
type Problem struct {
	Rule        string          `json:"rule"`
	Severity    policy.Severity `json:"severity"`
	Message     string          `json:"message"`
	Fingerprint string          `json:"fingerprint"`
	// CausedBy holds the fingerprints of the findings that explain this one.
	CausedBy []string `json:"caused_by,omitempty"`
	// Excuse is "waived" or "in-transition" for a finding that does not count.
	Excuse string `json:"excuse,omitempty"`
	// CutsTraffic is set if the finding means that packets are dropped.
	CutsTraffic bool `json:"-"`
}

// Judged is what every row has. Waived and info findings are not problems.
type Judged struct {
	Problems []Problem `json:"problems"`
	// Excused holds the findings that would be problems, but are waived or within the grace period.
	Excused []Problem `json:"excused,omitempty"`
	// Symptoms says what the row's own fields show to be wrong, whether or not a rule reports it.
	Symptoms []string `json:"symptoms,omitempty"`
	// Checked is false if a rule that bears on the row was skipped or a field is unknown, so that more may be wrong.
	Checked bool `json:"checked"`
}

// Unexplained reports whether the row shows a symptom for which there is no finding.
func (j *Judged) Unexplained() bool {
	return len(j.Symptoms) > 0 && len(j.Problems)+len(j.Excused) == 0
}

func (j *Judged) judged() *Judged { return j }

// List is the document that `get` prints.
type List[Row any] struct {
	APIVersion string           `json:"apiVersion"`
	Kind       string           `json:"kind"`
	Cluster    snapshot.Cluster `json:"cluster"`
	Cloud      snapshot.Cloud   `json:"cloud"`
	Items      []Row            `json:"items"`
	// Unknown says why fields are null, or rows may be missing.
	Unknown []string      `json:"unknown"`
	Skipped []policy.Skip `json:"skipped"`
	// Elsewhere counts the problems that the same rules found in objects that have no row, such as a router.
	Elsewhere int `json:"problems_elsewhere"`
}

// Input is one evaluated snapshot.
type Input struct {
	Engine *policy.Engine
	State  *snapshot.Snapshot
	Result *policy.Result
	// Narrowed is set where the user chose only some rules, so that no row is fully checked.
	Narrowed bool
}

// View names the Rego that fills one kind of row.
type View[Row any] struct {
	kind, name string
	parts      []string
	// shownIn is what the METADATA of a rule that judges such rows lists under custom.shown_in.
	shownIn string
	// names returns what a user may call a row. The first name is the row's own.
	names   func(Row) []string
	judged  func(*Row) *Judged
	compare func(a, b Row) int
	// users returns the objects that use a row. Each ends in NAMESPACE/NAME.
	users func(Row) []string
	// inProject is nil for a view that lists only the cluster's own objects.
	inProject func(Row) (id string, used bool)
}

// Queries returns the documents that the view reads.
func (v View[Row]) Queries() []string {
	queries := make([]string, len(v.parts))
	for i, part := range v.parts {
		queries[i] = "data.views." + v.name + "." + part
	}
	return queries
}

// Judges reports whether the rule may have findings about the view's rows.
func (v View[Row]) Judges(rule *policy.Rule) bool {
	return slices.Contains(rule.ShownIn, v.shownIn) || rule.Origin != "built-in" && len(rule.ShownIn) == 0
}

// Name returns what to call a row in a message.
func (v View[Row]) Name(row Row) string { return cmp.Or(v.names(row)...) }

// Judged returns the problems and symptoms of a row.
func (v View[Row]) Judged(row Row) *Judged { return v.judged(&row) }

// Narrow keeps the rows that have one of the names, in the order of each list. A name that no list has is an error.
func (v View[Row]) Narrow(lists []*List[Row], wanted []string) error {
	var known, unknown []string
	for _, list := range lists {
		for _, row := range list.Items {
			known = append(known, v.names(row)...)
		}
		unknown, list.Elsewhere = append(unknown, list.Unknown...), 0
		list.Items = slices.DeleteFunc(list.Items, func(row Row) bool {
			return !slices.ContainsFunc(v.names(row), func(name string) bool { return slices.Contains(wanted, name) })
		})
	}
	known = slices.DeleteFunc(known, func(name string) bool { return name == "" })
	for _, name := range wanted {
		switch {
		case slices.Contains(known, name):
		case len(unknown) > 0:
			return fmt.Errorf("%q was not found in what could be read, and %s", name, unknown[0])
		default:
			if near := names.Suggest(name, known, ""); near != "" {
				return fmt.Errorf("%q was not found; %s", name, near)
			}
			return fmt.Errorf("%q was not found; list all with: %w", name, command.Next{Command: command.Plugin("get", v.name)})
		}
	}
	return nil
}

// KeepNamespace keeps the rows that belong to an object in the namespace. As in kubectl, it leaves a list of Nodes as it is.
func (v View[Row]) KeepNamespace(list *List[Row], namespace string) {
	if namespace == "" || v.users == nil {
		return
	}
	list.Elsewhere = 0
	list.Items = slices.DeleteFunc(list.Items, func(row Row) bool {
		return !slices.ContainsFunc(v.users(row), func(key string) bool { return path.Base(path.Dir(key)) == namespace })
	})
}

// InProject returns the ID of a row that each cluster of a project lists, and whether this cluster has to do with it.
func (v View[Row]) InProject(row Row) (id string, concerns bool) {
	if v.inProject == nil {
		return "", true
	}
	id, used := v.inProject(row)
	return id, used || id == "" || len(v.judged(&row).Problems) > 0
}

// List returns the view's rows in a stable order.
func (v View[Row]) List(ctx context.Context, in Input) (*List[Row], error) {
	findings, skips := v.concerns(in)
	list := &List[Row]{
		APIVersion: snapshot.APIVersion, Kind: v.kind, Cluster: in.State.Cluster, Cloud: in.State.Cloud,
		Items: []Row{}, Unknown: []string{}, Skipped: skips,
	}
	rows, subjects, symptoms := map[string]*Row{}, map[string][]snapshot.Ref{}, map[string][]string{}
	for _, query := range v.Queries() {
		var part map[string]json.RawMessage
		err := in.Engine.Query(ctx, in.State, query, nil, &part)
		if unknown, ok := errors.AsType[*policy.UnknownError](err); ok {
			list.Unknown = append(list.Unknown, unknown.Reason)
		} else if err != nil {
			return nil, err
		}
		for key, fields := range part {
			if rows[key] == nil {
				rows[key] = new(Row)
			}
			var about struct {
				Subjects []snapshot.Ref `json:"subjects"`
				Symptoms []string       `json:"symptoms"`
			}
			if err := errors.Join(json.Unmarshal(fields, rows[key]), json.Unmarshal(fields, &about)); err != nil {
				return nil, fmt.Errorf("%s: row %s: %w", query, key, err)
			}
			subjects[key] = append(subjects[key], about.Subjects...)
			symptoms[key] = append(symptoms[key], about.Symptoms...)
		}
	}
	slices.Sort(list.Unknown)
	list.Unknown = slices.Compact(list.Unknown)

	problems, checked := indexProblems(findings, in.Engine.Rules()), !in.Narrowed && len(list.Skipped)+len(list.Unknown) == 0
	for _, key := range slices.Sorted(maps.Keys(rows)) {
		judged := problems.about(subjects[key])
		judged.Symptoms, judged.Checked = symptoms[key], checked
		*v.judged(rows[key]) = judged
		list.Items = append(list.Items, *rows[key])
	}
	list.Elsewhere = problems.total - len(problems.shown)
	if v.compare != nil {
		slices.SortStableFunc(list.Items, v.compare)
	}
	return list, nil
}

// concerns returns the findings and skips of the rules that judge the view's rows.
func (v View[Row]) concerns(in Input) ([]policy.Finding, []policy.Skip) {
	judges := map[string]bool{}
	for _, rule := range in.Engine.Rules() {
		judges[rule.Name] = v.Judges(rule)
	}
	return slices.DeleteFunc(slices.Clone(in.Result.Findings), func(finding policy.Finding) bool { return !judges[finding.Rule] }),
		slices.DeleteFunc(append([]policy.Skip{}, in.Result.Skipped...), func(skip policy.Skip) bool { return !judges[skip.Rule] })
}

type problemIndex struct {
	problems  []Problem
	bySubject map[string][]int
	total     int
	shown     map[int]bool
}

func indexProblems(findings []policy.Finding, rules []*policy.Rule) problemIndex {
	index, cutsTraffic := problemIndex{bySubject: map[string][]int{}, shown: map[int]bool{}}, map[string]bool{}
	for _, rule := range rules {
		cutsTraffic[rule.Name] = rule.CutsTraffic
	}
	for _, finding := range findings {
		problem := Problem{
			Rule: finding.Rule, Severity: finding.Severity, Message: finding.Message, Fingerprint: finding.Fingerprint,
			CausedBy: finding.CausedBy, CutsTraffic: cutsTraffic[finding.Rule] && finding.Severity == policy.Error,
		}
		switch {
		case finding.Transition != "":
			problem.Excuse = "in-transition"
		case finding.Severity == policy.Info:
			continue
		case finding.Waiver != nil:
			problem.Excuse = "waived"
		default:
			index.total++
		}
		index.bySubject[finding.Subject.Key()] = append(index.bySubject[finding.Subject.Key()], len(index.problems))
		index.problems = append(index.problems, problem)
	}
	return index
}

// about has the worst problems first, and among those of one severity the causes before their effects.
func (p problemIndex) about(subjects []snapshot.Ref) Judged {
	var positions []int
	for _, subject := range subjects {
		positions = append(positions, p.bySubject[subject.Key()]...)
	}
	slices.Sort(positions)
	judged := Judged{Problems: []Problem{}}
	for _, i := range slices.Compact(positions) {
		if problem := p.problems[i]; problem.Excuse != "" {
			judged.Excused = append(judged.Excused, problem)
		} else {
			judged.Problems, p.shown[i] = append(judged.Problems, problem), true
		}
	}
	slices.SortStableFunc(judged.Problems, func(a, b Problem) int {
		return cmp.Or(cmp.Compare(a.Severity.Rank(), b.Severity.Rank()), cmp.Compare(min(len(a.CausedBy), 1), min(len(b.CausedBy), 1)))
	})
	return judged
}
