package plan

import (
	"slices"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/views"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// inScope leaves out of a result what has nothing to do with Options.Subjects. The proof still judges the whole.
func (p *planner) inScope(result *policy.Result) *policy.Result {
	if len(p.options.Subjects) == 0 {
		return result
	}
	return views.About(p.options.Subjects, p.engine.Rules(), result)
}

func (p *planner) concerns(target snapshot.Ref) bool {
	return len(p.options.Subjects) == 0 || slices.ContainsFunc(p.options.Subjects, func(subject snapshot.Ref) bool { return subject.Key() == target.Key() })
}

// knownElsewhere lists the additions that findings ask for already. One outside the scope must not pass for a replacement.
func (p *planner) knownElsewhere(result *policy.Result) (ids []string) {
	if len(p.options.Subjects) == 0 {
		return nil
	}
	for _, finding := range result.Findings {
		ids = append(ids, additionIDs(finding)...)
	}
	return ids
}
