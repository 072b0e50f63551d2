package verbs

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

var addRule = &definition[group, ruleParams]{
	about: about{
		name: "security-group.add-rule", summary: "Adds a rule, given by Neutron's own fields; direction is required.",
		sign: Adds, stage: stageAddRule, whenHeld: HoldsOthersIfAlone, batched: true, reversedBy: "security-group.remove-rule",
		gateNote: "disruptive for egress, and for a rule with no remote range or group",
		quota:    map[string]int{"security_group_rule": 1},
	},
	on:        securityGroups,
	describe:  func(r ruleParams) string { return "allow " + r.String() },
	validate:  ruleParams.check,
	canonical: ruleParams.stored,
	gatesFor:  func(r ruleParams) []string { return gateIf(r.Direction == "egress" || r.admitsEveryone(), Disruptive) },
	groups:    (*ruleParams).remoteGroup,
	done:      func(g *group, r ruleParams) bool { return g.index().byMeaning[r.meaning()] != nil },
	relations: func(g *group, r ruleParams) Relations {
		return Relations{Provides: []string{"admits", "admits/" + g.ID}, Sets: map[string]string{r.meaning(): present}}
	},
	effect: func(state *snapshot.Snapshot, target object[group], batch []ruleParams) error {
		rules, err := rawRules(target)
		if err != nil {
			return err
		}
		for _, r := range distinctRules(batch) {
			raw, err := json.Marshal(r.predicted(state, target.ref.ID))
			if err != nil {
				return err
			}
			rules = append(rules, raw)
		}
		return putField(state, target, "security_group_rules", rules)
	},
	write:   postRules,
	inverse: func(_ *group, r ruleParams) any { return ruleRemoval{ruleParams: r} },
}

func (r *ruleParams) remoteGroup() []*string {
	if r.RemoteGroupID == "" {
		return nil
	}
	return []*string{&r.RemoteGroupID}
}

// distinctRules matters because one duplicate fails a whole request.
func distinctRules(batch []ruleParams) []ruleParams {
	seen := map[string]bool{}
	return slices.DeleteFunc(slices.Clone(batch), func(r ruleParams) bool {
		meaning := r.meaning()
		repeated := seen[meaning]
		seen[meaning] = true
		return repeated
	})
}

func (r ruleParams) predicted(state *snapshot.Snapshot, groupID string) shapes.SecurityGroupRule {
	r = r.stored()
	rule := shapes.SecurityGroupRule{
		NeutronResource: predictedResource(state, newPrefix+digest(groupID+r.meaning()), "", r.Description),
		SecurityGroupID: groupID, Direction: r.Direction, Ethertype: r.Ethertype, Protocol: orNull(string(r.Protocol)),
		PortRangeMin: r.PortRangeMin, PortRangeMax: r.PortRangeMax, RemoteIPPrefix: orNull(r.RemoteIPPrefix),
		RemoteGroupID: orNull(r.RemoteGroupID), RemoteAddressGroupID: orNull(r.RemoteAddressGroupID),
	}
	if prefix, ok := parseRange(r.RemoteIPPrefix); ok {
		rule.NormalizedCIDR = new(prefix.Masked().String())
	}
	return rule
}

func orNull(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}

func rawRules(target object[group]) ([]json.RawMessage, error) {
	var fields struct {
		Rules []json.RawMessage `json:"security_group_rules"`
	}
	err := shapes.Decode(target.raw, &fields)
	return fields.Rules, err
}

func postRules(ctx context.Context, clients *Clients, target object[group], batch []ruleParams) error {
	type placed struct {
		GroupID string `json:"security_group_id"`
		ruleParams
	}
	var rules []placed
	for _, r := range distinctRules(batch) {
		rules = append(rules, placed{target.ref.ID, r})
	}
	err := clients.neutron(ctx, http.MethodPost, "security-group-rules", nil, map[string][]placed{"security_group_rules": rules})
	if failure(err).Type == "SecurityGroupRuleExists" {
		return again(err)
	}
	return err
}

// ruleRemoval names a rule by its ID, or by all its fields and its description.
type ruleRemoval struct {
	ID string `json:"id,omitempty"`
	ruleParams
	// Unattached says that no port has the group, which is checked. The removal then cuts no traffic.
	Unattached bool `json:"unattached,omitzero"`
}

func (r ruleRemoval) in(g *group) *shapes.SecurityGroupRule {
	if r.ID != "" {
		return g.index().byID[r.ID]
	}
	if rule := g.index().byMeaning[r.meaning()]; rule != nil && rule.Description == r.Description {
		return rule
	}
	return nil
}

var removeRule = &definition[group, ruleRemoval]{
	about: about{
		name: "security-group.remove-rule", summary: "Removes one rule, given by its id, or by its fields and its description.",
		sign: Removes, reversedBy: "security-group.add-rule",
		gateNote: "disruptive, unless unattached says that no port has the group (which is checked)",
	},
	on: securityGroups,
	describe: func(r ruleRemoval) string {
		if r.ID != "" {
			return "remove rule " + r.ID
		}
		return "remove the rule for " + r.String()
	},
	validate: func(r ruleRemoval) error {
		switch byFields := r.ruleParams != (ruleParams{}); {
		case byFields == (r.ID != ""):
			return errors.New("it needs the rule's id or the rule's fields, and not both")
		case byFields:
			return r.check()
		}
		return nil
	},
	gatesFor: func(r ruleRemoval) []string { return gateIf(!r.Unattached, Disruptive) },
	stageFor: func(r ruleRemoval) Stage {
		if r.Unattached {
			return stageClearGroup
		}
		return stageRemoveRule
	},
	groups: func(r *ruleRemoval) []*string { return r.remoteGroup() },
	done:   func(g *group, r ruleRemoval) bool { return r.in(g) == nil },
	obstacle: func(state *snapshot.Snapshot, g *group, r ruleRemoval) string {
		if !r.Unattached {
			return ""
		}
		return portWithGroup(state.Items("openstack.ports"), g.ID)
	},
	relations: func(g *group, r ruleRemoval) (relations Relations) {
		if rule := r.in(g); rule != nil {
			relations.Sets = map[string]string{paramsOfRule(rule).meaning(): absent}
			relations.Follows = []string{"admits"}
			relations.Provides = []string{"cleared/" + g.ID, "detached/" + deref(rule.RemoteGroupID)}
		}
		return relations
	},
	effect: func(state *snapshot.Snapshot, target object[group], batch []ruleRemoval) error {
		unwanted := map[string]bool{}
		for _, r := range batch {
			unwanted[r.in(target.value).ID] = true
		}
		rules, err := rawRules(target)
		if err != nil {
			return err
		}
		return putField(state, target, "security_group_rules", slices.DeleteFunc(rules, func(raw json.RawMessage) bool {
			return unwanted[shapes.ID(raw)]
		}))
	},
	write: func(ctx context.Context, clients *Clients, target object[group], batch []ruleRemoval) error {
		if batch[0].Unattached {
			if err := checkUnattached(ctx, clients, target.ref.ID); err != nil {
				return err
			}
		}
		return deleteRule(ctx, clients, batch[0].in(target.value).ID)
	},
	inverse: func(before *group, r ruleRemoval) any { return paramsOfRule(r.in(before)) },
}

func deleteRule(ctx context.Context, clients *Clients, id string) error {
	return clients.neutron(ctx, http.MethodDelete, pathOf("security-group-rules", id), nil, nil)
}
