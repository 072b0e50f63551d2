// Package inventory joins the views of the policies to the findings about what they show.
//
// A view comes in parts, each of which gives some fields of every row. A part whose
// sources are unknown is left out, so a nil field means unknown, and never none.
package inventory

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// Problem is a finding about a row's object or one of its parts.
type Problem struct {
	Rule        string          `json:"rule"`
	Severity    policy.Severity `json:"severity"`
	Message     string          `json:"message"`
	Fingerprint string          `json:"fingerprint"`
}

// Judged is what every row has. Waived and info findings are not problems.
type Judged struct {
	Problems []Problem `json:"problems"`
	// Checked is false if a rule that bears on the row was skipped or a field is unknown, so that more may be wrong.
	Checked bool `json:"checked"`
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
	// categories are those of the built-in rules that judge such rows.
	categories []string
	judged     func(*Row) *Judged
	compare    func(a, b Row) int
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
	return rule.Origin != "built-in" || slices.ContainsFunc(v.categories, func(prefix string) bool {
		return strings.HasPrefix(rule.Name, prefix)
	})
}

// List returns the view's rows in a stable order.
func (v View[Row]) List(ctx context.Context, in Input) (*List[Row], error) {
	findings, skips := v.concerns(in)
	list := &List[Row]{
		APIVersion: snapshot.APIVersion, Kind: v.kind, Cluster: in.State.Cluster, Cloud: in.State.Cloud,
		Items: []Row{}, Unknown: []string{}, Skipped: skips,
	}
	rows, subjects := map[string]*Row{}, map[string][]snapshot.Ref{}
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
			}
			if err := errors.Join(json.Unmarshal(fields, rows[key]), json.Unmarshal(fields, &about)); err != nil {
				return nil, fmt.Errorf("%s: row %s: %w", query, key, err)
			}
			subjects[key] = append(subjects[key], about.Subjects...)
		}
	}
	slices.Sort(list.Unknown)
	list.Unknown = slices.Compact(list.Unknown)

	problems, checked := indexProblems(findings), !in.Narrowed && len(list.Skipped)+len(list.Unknown) == 0
	for _, key := range slices.Sorted(maps.Keys(rows)) {
		*v.judged(rows[key]) = Judged{Problems: problems.about(subjects[key]), Checked: checked}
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
	findings  []policy.Finding
	bySubject map[string][]int
	total     int
	shown     map[int]bool
}

func indexProblems(findings []policy.Finding) problemIndex {
	index := problemIndex{findings: findings, bySubject: map[string][]int{}, shown: map[int]bool{}}
	for i, finding := range findings {
		if finding.Waiver == nil && finding.Severity != policy.Info {
			index.bySubject[finding.Subject.Key()] = append(index.bySubject[finding.Subject.Key()], i)
			index.total++
		}
	}
	return index
}

// about keeps the order of the findings, which is worst first.
func (p problemIndex) about(subjects []snapshot.Ref) []Problem {
	var positions []int
	for _, subject := range subjects {
		positions = append(positions, p.bySubject[subject.Key()]...)
	}
	slices.Sort(positions)
	problems := []Problem{}
	for _, i := range slices.Compact(positions) {
		finding := p.findings[i]
		p.shown[i] = true
		problems = append(problems, Problem{finding.Rule, finding.Severity, finding.Message, finding.Fingerprint})
	}
	return problems
}
