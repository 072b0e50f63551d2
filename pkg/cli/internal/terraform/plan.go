// Package terraform predicts what a Terraform or OpenTofu plan does to a snapshot. It judges nothing.
//
// A change to what a cluster uses is predicted, or is listed as harmless, or else is a doubt.
package terraform

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// Plan holds the changes that can be predicted as steps, in the order in which they take effect. It is safe for concurrent use.
type Plan struct {
	steps     []step
	omissions []omission
	cuts      []cut
	deferred  bool
	sensitive sensitiveValues
}

// step is one change of one resource. A replacement is two steps.
type step struct {
	touched
	// order puts creations first, parents before their children, and deletions last, children first.
	order int
	// routine marks a step that breaks nothing by itself, so that it may be left out with only a notice.
	routine bool
	run     func(*cloud) error
}

// omission is a change, or a part of one, that has no prediction.
type omission struct {
	touched
	reason string
	// ifUnplaced says what the change is worth if it names no object of the snapshot.
	ifUnplaced weight
}

type weight int

const (
	doubt weight = iota
	notice
	nothing
)

// Read reads the output of `terraform show -json PLAN`.
func Read(path string) (*Plan, error) {
	d, err := readDocument(path)
	if err != nil {
		return nil, err
	}
	p, values, twins := &Plan{deferred: len(d.DeferredChanges) > 0}, newResolver(d), twins{}
	for i := range d.ResourceChanges {
		change, err := decodeChange(&d.ResourceChanges[i])
		if err == nil {
			err = p.add(change, values, twins)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", change.Address, err)
		}
		if len(p.steps) > maxChanges {
			return nil, fmt.Errorf("it makes more than the limit of %d changes in OpenStack; plan a part of them with -target", maxChanges)
		}
	}
	p.omissions = append(p.omissions, twins.races()...)
	slices.SortStableFunc(p.steps, func(a, b step) int { return cmp.Or(a.order-b.order, strings.Compare(a.address, b.address)) })
	return p, nil
}

func (p *Plan) add(change change, values *resolver, twins twins) error {
	name, isOpenStack := strings.CutPrefix(change.Type, "openstack_")
	if isOpenStack || isUUID(change.id()) {
		p.sensitive.learn(change)
	}
	rank := slices.IndexFunc(models, func(row modelRow) bool { return row.name == name })
	switch {
	case change.inert(), staysLocal(change.Type):
	case !isOpenStack:
		p.omissions = append(p.omissions, omission{change.touched(), "only the OpenStack provider's resources are modelled", nothing})
	case rank < 0 && cannotMatter(name, change.creates() && !change.deletes()):
		// Only the resource itself counts: a new volume that is made from a node's image changes nothing.
		p.omissions = append(p.omissions, omission{touched{address: change.Address, id: change.id()}, "this type of resource is not modelled", notice})
	case rank < 0:
		p.omissions = append(p.omissions, omission{change.touched(), "this type of resource is not modelled", doubt})
	default:
		model := models[rank]
		steps, err := model.steps(change, values.read(change, model.attributes()), rank, twins)
		if p.steps = append(p.steps, steps...); len(steps) > 0 && (change.deletes() || !steps[0].routine) {
			p.omitUnlisted(change, model)
		}
		if change.mayCutClients(model) {
			p.cuts = append(p.cuts, newCut(change, model))
		}
		if mayLoseRoutes(name, change) {
			p.omissions = append(p.omissions, omission{change.touched(),
				"a provider older than 1.34 deletes all routes of a router that it updates; upgrade the provider to 1.36 or later", notice})
		}
		return err
	}
	return nil
}

// Caveats say what a prediction leaves out.
type Caveats struct {
	// Doubts could hide a finding. Notices could not.
	Doubts, Notices []string
	// Losses are doubts too, but not for a trace, which names its client.
	Losses []string
	// Halts are the replacements that OpenStack will refuse, after Terraform has destroyed what depends on them.
	Halts []Halt
}

// Halt is a resource at which the apply stops.
type Halt struct {
	Address string
	Subject snapshot.Ref
	Reason  string
}

func (h *Halt) Error() string { return h.Reason }

func leftOut(address, reason string) string {
	return fmt.Sprintf("The change to %s was left out, because %s", address, reason)
}

// Steps is the number of steps that Apply can take.
func (p *Plan) Steps() int { return len(p.steps) }

// Address names the resource that a step changes. Steps count from zero.
func (p *Plan) Address(step int) string { return p.steps[step].address }

// Within reports whether a step changes a part of an object, as a rule is of its group.
func (p *Plan) Within(step int, object snapshot.Ref) bool {
	return slices.Contains(p.steps[step].references, object.ID)
}

// Apply returns a copy of the snapshot as it would be after the first steps of the plan.
func (p *Plan) Apply(state *snapshot.Snapshot, steps int) *snapshot.Snapshot {
	edited, _ := p.apply(state, steps)
	return edited.Snapshot
}

func (p *Plan) apply(state *snapshot.Snapshot, steps int) (_ *cloud, caveats Caveats) {
	edited := newCloud(state)
	for _, step := range p.steps[:steps] {
		err := step.run(edited)
		switch halt, halts := errors.AsType[*Halt](err); {
		case halts:
			caveats.Halts = append(caveats.Halts, Halt{step.address, halt.Subject, halt.Reason})
		case err != nil && step.routine:
			caveats.Notices = append(caveats.Notices, leftOut(step.address, err.Error())+". No rule depends on that change.")
		case err != nil:
			caveats.Doubts = append(caveats.Doubts, leftOut(step.address, err.Error()))
		}
	}
	if err := edited.store(); err != nil {
		caveats.Doubts = append(caveats.Doubts, "The plan could not be applied to the snapshot: "+err.Error())
	}
	return edited, caveats
}

// Predict returns a copy of the snapshot as it would be after the whole plan. In a fleet, each peer has a prediction of its own.
func (p *Plan) Predict(state *snapshot.Snapshot, inFleet bool) (*snapshot.Snapshot, Caveats) {
	edited, caveats := p.apply(state, len(p.steps))
	if len(p.steps)+len(p.omissions) > 0 {
		project := newProject(state)
		others := project.others(inFleet)
		p.weighOmissions(project, others, &caveats)
		p.weighCuts(project, newCloud(state), edited, &caveats)
		caveats.Notices = append(caveats.Notices, p.neighbours(project, others)...)
	}
	if p.deferred {
		caveats.Doubts = append(caveats.Doubts, "Terraform has deferred some changes to a later plan, so their effect is not known")
	}
	if len(p.steps)+len(caveats.Doubts)+len(caveats.Notices) == 0 {
		caveats.Notices = append(caveats.Notices, "The Terraform plan changes no OpenStack resource.")
	}
	slices.Sort(caveats.Doubts)
	caveats.Doubts = slices.Compact(caveats.Doubts)
	return edited.Snapshot, caveats
}

// weighOmissions also doubts a change to what others use, since any server may be a node of a cluster that was not read.
func (p *Plan) weighOmissions(project *project, others []neighbour, caveats *Caveats) {
	isUsed := func(id string) bool {
		return project.isUsed(id) || slices.ContainsFunc(others, func(other neighbour) bool { _, used := other.uses[id]; return used })
	}
	for _, omitted := range p.omissions {
		ids, text := project.objectsOf(omitted.touched), leftOut(omitted.address, omitted.reason)
		switch {
		case slices.ContainsFunc(ids, isUsed), len(ids) == 0 && omitted.ifUnplaced == doubt:
			caveats.Doubts = append(caveats.Doubts, text)
		case len(ids) > 0:
			caveats.Notices = append(caveats.Notices, text+". This cluster does not use that resource.")
		case omitted.ifUnplaced == notice:
			caveats.Notices = append(caveats.Notices, text+". No rule depends on that change.")
		}
	}
}

// neighbours tells of the changes to what others in the project use, since this cluster's rules say nothing of them.
func (p *Plan) neighbours(project *project, others []neighbour) (notices []string) {
	var changes []touched
	for _, step := range p.steps {
		if !step.routine {
			changes = append(changes, step.touched)
		}
	}
	for _, omitted := range p.omissions {
		changes = append(changes, omitted.touched)
	}
	for _, other := range others {
		var addresses []string
		var user string
		for _, change := range changes {
			for _, id := range project.objectsOf(change) {
				if by, used := other.uses[id]; used {
					addresses, user = append(addresses, change.address), cmp.Or(user, by)
				}
			}
		}
		slices.Sort(addresses)
		switch addresses = slices.Compact(addresses); {
		case len(addresses) == 0:
		case other.cluster != "":
			notices = append(notices, fmt.Sprintf("The plan also changes what cluster %s uses: %s. To judge the plan for both, give --contexts or --all-contexts.",
				other.cluster, brief(addresses)))
		default:
			notices = append(notices, fmt.Sprintf("The plan also changes what a server outside this cluster uses, such as %s: %s. "+
				"If that server is another cluster's, judge the plan for both with --contexts or --all-contexts.", user, brief(addresses)))
		}
	}
	return notices
}

func brief(names []string) string {
	const shown = 3
	if len(names) <= shown+1 {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
}
