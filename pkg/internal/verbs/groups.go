package verbs

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

const groupSource = "openstack.security_groups"

func groupRef(id string) snapshot.Ref { return snapshot.Ref{Kind: "SecurityGroup", ID: id} }

// group indexes its rules, since a plan may ask about thousands.
type group struct {
	shapes.SecurityGroup

	byMeaning, byID map[string]*shapes.SecurityGroupRule
}

func (g *group) index() *group {
	if g.byID == nil {
		g.byMeaning, g.byID = map[string]*shapes.SecurityGroupRule{}, map[string]*shapes.SecurityGroupRule{}
		for i := range g.SecurityGroupRules {
			rule := &g.SecurityGroupRules[i]
			g.byMeaning[paramsOfRule(rule).meaning()], g.byID[rule.ID] = rule, rule
		}
	}
	return g
}

// customRule describes a rule other than those that Neutron starts a group with, or is empty.
func (g *group) customRule() string {
	for i := range g.SecurityGroupRules {
		if rule := paramsOfRule(&g.SecurityGroupRules[i]); !rule.isDefaultEgress() {
			return rule.String()
		}
	}
	return ""
}

// groupName reads no further than the name, since the group may have thousands of rules.
func groupName(state *snapshot.Snapshot, id string) string {
	if state == nil || IsNew(id) {
		return strings.TrimPrefix(id, newPrefix)
	}
	raw, _ := state.Find(groupRef(id))
	decoder := jsontext.NewDecoder(bytes.NewBuffer(raw))
	for token, err := decoder.ReadToken(); err == nil; token, err = decoder.ReadToken() {
		if token.Kind() != '"' {
			continue
		}
		if token.String() != "name" {
			_ = decoder.SkipValue()
		} else if name, err := decoder.ReadToken(); err == nil {
			return cmp.Or(name.String(), id)
		}
	}
	return id
}

var securityGroups = resource[group]{kind: "SecurityGroup", read: readByID(networkService, "security-groups", "security_group")}

type newGroup struct {
	Description string `json:"description"`
	Stateful    *bool  `json:"stateful,omitempty"`
}

func (p newGroup) stateful() bool { return p.Stateful == nil || *p.Stateful }

// Creating takes two writes: the group, and then the removal of the rules that Neutron starts it with.
var createGroup = &definition[group, newGroup]{
	about: about{
		name: "security-group.create", summary: "Creates a security group with no rules. Its ID is new:<name> in targets and params.",
		sign: Adds, stage: stageCreateGroup, creates: true, reversedBy: "security-group.delete",
		quota: map[string]int{"security_group": 1},
	},
	on: securityGroups,
	describe: func(p newGroup) string {
		if p.stateful() {
			return "create, with no rules"
		}
		return "create, stateless and with no rules"
	},
	validate: func(p newGroup) error {
		if p.Description == "" {
			return errors.New("it needs a description: names are not unique, so that is how the group is found again")
		}
		return checkDescription(p.Description)
	},
	canonical: func(p newGroup) newGroup { return newGroup{p.Description, new(p.stateful())} },
	find:      findGroup,
	created: func(state *snapshot.Snapshot, ref snapshot.Ref, p newGroup) json.RawMessage {
		return lowestID(groupsLike(state.Items(groupSource), ref.Name, p))
	},
	done: func(g *group, _ newGroup) bool { return len(g.SecurityGroupRules) == 0 },
	effect: func(state *snapshot.Snapshot, target object[group], batch []newGroup) error {
		if state.Source(groupSource).State != snapshot.Complete {
			return nil
		}
		raw, err := json.Marshal(shapes.SecurityGroup{
			NeutronResource: predictedResource(state, target.ref.ID, target.ref.Name, batch[0].Description),
			Stateful:        batch[0].Stateful, Shared: new(false), SecurityGroupRules: []shapes.SecurityGroupRule{},
		})
		if err != nil {
			return err
		}
		return state.Put(target.ref, raw)
	},
	write: func(ctx context.Context, clients *Clients, target object[group], batch []newGroup) error {
		if target.value == nil {
			return postGroup(ctx, clients, target.ref.Name, batch[0])
		}
		if rule := target.value.customRule(); rule != "" && !target.written {
			return refuse("a group of this name and description exists already, with a rule for %s", rule)
		}
		return clearGroup(ctx, clients, target.value)
	},
	inverse: func(before *group, _ newGroup) any {
		if before != nil {
			return nil
		}
		return groupDeletion{IfEmpty: true}
	},
}

func checkDescription(text string) error {
	if len([]rune(text)) > 255 {
		return errors.New("its description is longer than Neutron's 255 characters")
	}
	return nil
}

func predictedResource(state *snapshot.Snapshot, id, name, description string) shapes.NeutronResource {
	now := state.TakenAt.Format(time.RFC3339)
	return shapes.NeutronResource{
		ID: id, Name: name, Description: description, ProjectID: state.Cloud.ProjectID, TenantID: state.Cloud.ProjectID,
		Tags: []string{}, CreatedAt: now, UpdatedAt: now,
	}
}

func findGroup(ctx context.Context, clients *Clients, ref snapshot.Ref, p newGroup) (json.RawMessage, error) {
	groups, err := listGroupsLike(ctx, clients, ref.Name, p)
	return lowestID(groups), err
}

func listGroupsLike(ctx context.Context, clients *Clients, name string, p newGroup) ([]json.RawMessage, error) {
	query := url.Values{"name": {name}, "project_id": {clients.OpenStack.ProjectID()}}
	named, err := clients.OpenStack.List(ctx, networkService, "security-groups", "security_groups", query)
	if err != nil {
		return nil, unsent(err)
	}
	return groupsLike(named, name, p), nil
}

func groupsLike(groups []json.RawMessage, name string, p newGroup) []json.RawMessage {
	return slices.DeleteFunc(slices.Clone(groups), func(raw json.RawMessage) bool {
		var g shapes.SecurityGroup
		return shapes.Decode(raw, &g) != nil || g.Name != name || g.Description != p.Description ||
			(newGroup{Stateful: g.Stateful}).stateful() != p.stateful()
	})
}

// lowestID makes every apply choose the same one of several groups. It is nil for none.
func lowestID(groups []json.RawMessage) json.RawMessage {
	if len(groups) == 0 {
		return nil
	}
	return slices.MinFunc(groups, func(a, b json.RawMessage) int { return strings.Compare(shapes.ID(a), shapes.ID(b)) })
}

func postGroup(ctx context.Context, clients *Clients, name string, p newGroup) error {
	type named struct {
		Name string `json:"name"`
		newGroup
	}
	post := func(stateful *bool) (json.RawMessage, error) {
		body := map[string]named{"security_group": {name, newGroup{p.Description, stateful}}}
		return clients.OpenStack.Do(ctx, Request{Service: networkService, Method: http.MethodPost, Path: "security-groups", Body: body})
	}
	// An operator can make stateless the default, and an old cloud refuses the field.
	reply, err := post(new(p.stateful()))
	if p.stateful() && failure(err).Status == http.StatusBadRequest {
		reply, err = post(nil)
	}
	var created struct {
		Group shapes.Link `json:"security_group"`
	}
	if err != nil || shapes.Decode(reply, &created) != nil || created.Group.ID == "" {
		return err
	}
	return keepOneGroup(ctx, clients, created.Group.ID, name, p)
}

func clearGroup(ctx context.Context, clients *Clients, g *group) error {
	if err := checkUnattached(ctx, clients, g.ID); err != nil {
		return err
	}
	for _, rule := range g.SecurityGroupRules {
		if err := deleteRule(ctx, clients, rule.ID); err != nil {
			return err
		}
	}
	return nil
}

// checkUnattached tests each port itself, in case the cloud ignores the filter.
func checkUnattached(ctx context.Context, clients *Clients, id string) error {
	query := url.Values{"security_groups": {id}, "fields": {"id", "name", "security_groups"}}
	members, err := clients.OpenStack.List(ctx, networkService, "ports", "ports", query)
	if err != nil {
		return unsent(err)
	}
	if reason := portWithGroup(members, id); reason != "" {
		return refuse("%s", reason)
	}
	return nil
}

func portWithGroup(ports []json.RawMessage, id string) string {
	for _, raw := range ports {
		var port shapes.Port
		if bytes.Contains(raw, []byte(id)) && shapes.Decode(raw, &port) == nil && slices.Contains(port.SecurityGroups, id) {
			return "the group is on port " + port.ID
		}
	}
	return ""
}

type groupDeletion struct {
	// IfEmpty keeps a group that has rules, other than those that Neutron starts it with.
	IfEmpty bool `json:"if_empty,omitzero"`
}

var deleteGroup = &definition[group, groupDeletion]{
	about: about{
		name: "security-group.delete", summary: "Deletes a security group that no port has and no other group's rule names.",
		sign: Removes, stage: stageDeleteGroup, deletes: true, gates: []string{Delete},
		irreversible: "a deleted security group cannot be brought back under its ID",
	},
	on:       securityGroups,
	describe: func(groupDeletion) string { return "delete" },
	guard: func(g *group, p groupDeletion) string {
		if g.Name == "default" {
			return "it is the project's default group"
		}
		if rule := g.customRule(); rule != "" && p.IfEmpty {
			return "someone has given it a rule for " + rule
		}
		return ""
	},
	obstacle: func(state *snapshot.Snapshot, g *group, _ groupDeletion) string {
		if reason := portWithGroup(state.Items("openstack.ports"), g.ID); reason != "" {
			return reason
		}
		return groupNaming(state.Items(groupSource), g.ID)
	},
	relations: func(g *group, _ groupDeletion) Relations { return Relations{Awaits: []string{"detached/" + g.ID}} },
	effect:    removeTarget[group, groupDeletion],
	write: func(ctx context.Context, clients *Clients, target object[group], _ []groupDeletion) error {
		// The list of rules leaves out those of shared groups, so the groups themselves are read.
		groups, err := clients.OpenStack.List(ctx, networkService, "security-groups", "security_groups", nil)
		if err != nil {
			return unsent(err)
		}
		if reason := groupNaming(groups, target.ref.ID); reason != "" {
			return refuse("%s", reason)
		}
		return clients.neutron(ctx, http.MethodDelete, pathOf("security-groups", target.ref.ID), ifMatch(target.raw), nil)
	},
}

// groupNaming finds a rule that Neutron would silently delete along with the group.
func groupNaming(groups []json.RawMessage, id string) string {
	for _, raw := range groups {
		var other shapes.SecurityGroup
		if !bytes.Contains(raw, []byte(id)) || shapes.Decode(raw, &other) != nil || other.ID == id {
			continue
		}
		for _, rule := range other.SecurityGroupRules {
			if deref(rule.RemoteGroupID) == id {
				return fmt.Sprintf("rule %s of security group %s names it, and would be deleted with it", rule.ID, other.Name)
			}
		}
	}
	return ""
}

func deref[T any](pointer *T) (value T) {
	if pointer != nil {
		value = *pointer
	}
	return value
}
