package plan_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/plan"
)

func TestBuild(t *testing.T) {
	oldRoute := act("router.remove-route", "r", "destination", "10.9.0.0/24", "nexthop", "10.0.0.9")
	removePair := act("port.remove-address-pair", "b", "ip_address", "10.9.0.0/24")
	stalePair := fault{name: "stale", with: []string{"pair b 10.9.0.0/24"}, actions: []object{removePair}}
	needsPair := fault{name: "victim", rule: "second", without: []string{"pair b 10.9.0.0/24"}}
	leftover := func(id string, first ...object) fault {
		return fault{name: id, with: []string{"group " + id}, actions: append(first, act("security-group.delete", id))}
	}
	detach := act("port.remove-security-group", "b", "id", "old")
	disruptive, deleting := plan.Options{Allow: []string{"disruptive"}}, plan.Options{Allow: []string{"delete"}}

	for name, c := range map[string]struct {
		faults  []fault
		options plan.Options
		want    string
	}{
		"shared actions merge, in the order group, rules, attach": {
			faults: []fault{lacksGroup("a", rule("new:ours", "ingress")), lacksGroup("b", rule("new:ours", "ingress"))},
			want: `1 SecurityGroup/ours: create, with no rules
				2 SecurityGroup/ours: allow ingress of any protocol from 10.1.0.0/16 <1
				3 Port/a: attach security group ours <1 <2
				4 Port/b: attach security group ours <1 <2
				fixes 2, leaves 0`,
		},
		"a removal waits for the replacement that only its outcome calls for": {
			faults: []fault{leftover("old", detach), {
				name: "clients", rule: "second", without: []string{"member b old", "pair b 10.1.0.0/24"}, actions: []object{addPair("b", "10.1.0.0/24")},
			}},
			options: deleting,
			want: `1 Port/b: add address pair 10.1.0.0/24
				2 Port/b: detach security group old <1
				3 SecurityGroup/old: delete <1 <2
				fixes 1, leaves 0`,
		},
		"a removal waits for what another finding adds to the same port": {
			faults:  []fault{leftover("old", detach), lacksGroup("b", rule("new:ours", "ingress"))},
			options: deleting,
			want: `1 SecurityGroup/ours: create, with no rules
				2 SecurityGroup/ours: allow ingress of any protocol from 10.1.0.0/16 <1
				3 Port/b: attach security group ours <1 <2
				4 Port/b: detach security group old <3
				5 SecurityGroup/old: delete <4
				fixes 2, leaves 0`,
		},
		"a plan for one subject keeps its replacement, and repairs nothing that was broken before": {
			faults: []fault{named("mine", leftover("old", detach)), lacksPair("a", "10.2.0.0/24"), {
				name: "clients", rule: "second", without: []string{"member b old", "pair b 10.1.0.0/24"}, actions: []object{addPair("b", "10.1.0.0/24")},
			}},
			options: plan.Options{Allow: deleting.Allow, Subjects: subjects("mine")},
			want: `1 Port/b: add address pair 10.1.0.0/24
				2 Port/b: detach security group old <1
				3 SecurityGroup/old: delete <1 <2
				fixes 1, leaves 0`,
		},
		"a plan for an effect repairs its cause": {
			faults:  []fault{named("root", lacksPair("a", "10.1.0.0/24")), {name: "mine", rule: "second", cause: "root", without: []string{"pair a 10.1.0.0/24"}}, lacksPair("b", "10.2.0.0/24")},
			options: plan.Options{Subjects: subjects("mine")},
			want: `1 Port/a: add address pair 10.1.0.0/24
				fixes 2, leaves 0`,
		},
		"what an addition uncovers is no replacement": {
			faults: []fault{leftover("spare"), lacksPair("a", "10.1.0.0/24"), {
				name: "next", with: []string{"pair a 10.1.0.0/24"}, without: []string{"pair a 10.2.0.0/24"}, actions: []object{addPair("a", "10.2.0.0/24")},
			}},
			options: deleting,
			want: `1 Port/a: add address pair 10.1.0.0/24
				2 SecurityGroup/spare: delete
				3 Port/a: add address pair 10.2.0.0/24 (round 2)
				fixes 2, leaves 0`,
		},
		"an effect is not repaired while its cause stands, and no gate is advised for it": {
			faults: []fault{{name: "cause", rule: "second"}, {name: "effect", cause: "cause", actions: []object{gated(addPair("a", "10.1.0.0/24"))}}},
			want: `held Port/a: add address pair 10.1.0.0/24: this problem is an effect of another one, which must be repaired first: Node/cause: is broken [scripted/second]
				fixes 0, leaves 2`,
		},
		"an effect that outlasts its cause is repaired afterwards": {
			faults: []fault{
				{name: "cause", rule: "second", without: []string{"pair a 10.2.0.0/24"}, actions: []object{addPair("a", "10.2.0.0/24")}},
				{name: "effect", cause: "cause", without: []string{"pair a 10.1.0.0/24"}, actions: []object{addPair("a", "10.1.0.0/24")}},
			},
			want: `1 Port/a: add address pair 10.2.0.0/24
				2 Port/a: add address pair 10.1.0.0/24 (round 2)
				fixes 2, leaves 0`,
		},
		"a route follows the pair of another finding": {
			faults: []fault{lacksRoute("10.1.0.0/24", "10.0.0.1"), lacksPair("a", "10.1.0.0/24"), lacksRoute("10.2.0.0/24", "10.0.0.2")},
			want: `1 Port/a: add address pair 10.1.0.0/24
				2 Router/r: add route 10.1.0.0/24 via 10.0.0.1 <1
				3 Router/r: add route 10.2.0.0/24 via 10.0.0.2
				fixes 3, leaves 0`,
		},
		"a vetoed pair holds its route": {
			faults: []fault{lacksRoute("10.1.0.0/24", "10.0.0.1"), lacksPair("frozen", "10.1.0.0/24")},
			want: `held Port/frozen: add address pair 10.1.0.0/24: a guard stops it: it is frozen (guard frozen)
				held Router/r: add route 10.1.0.0/24 via 10.0.0.1: it must follow "Port/frozen: add address pair 10.1.0.0/24", which is held
				fixes 0, leaves 2`,
		},
		"half a move is held": {
			faults: []fault{{name: "move", with: []string{"route 10.9.0.0/24 10.0.0.9"}, actions: []object{
				addRoute("10.9.0.0/24", "10.0.0.1"), gated(act("router.remove-route", "r", "destination", "10.9.0.0/24", "nexthop", "10.0.0.9")),
			}}},
			want: `held Router/r: remove route 10.9.0.0/24 via 10.0.0.9: it needs --allow disruptive
				held Router/r: add route 10.9.0.0/24 via 10.0.0.1: it goes with "Router/r: remove route 10.9.0.0/24 via 10.0.0.9"; both need --allow disruptive
				fixes 0, leaves 1`,
		},
		"what a held finding shares still runs for another": {
			faults: []fault{lacksGroup("a", rule("new:ours", "ingress")), lacksGroup("frozen", rule("new:ours", "ingress"))},
			want: `1 SecurityGroup/ours: create, with no rules
				2 SecurityGroup/ours: allow ingress of any protocol from 10.1.0.0/16 <1
				3 Port/a: attach security group ours <1 <2
				held Port/frozen: attach security group ours: a guard stops it: it is frozen (guard frozen)
				fixes 1, leaves 1`,
		},
		"a held rule does not hold a safe one": {
			faults: []fault{{name: "both", actions: []object{rule("spare", "ingress"), rule("spare", "egress")}}},
			want: `1 SecurityGroup/spare: allow ingress of any protocol from 10.1.0.0/16
				held SecurityGroup/spare: allow egress of any protocol to 10.1.0.0/16: it needs --allow disruptive
				fixes 0, leaves 1`,
		},
		"no group is made for rules that are all held": {
			faults: []fault{lacksGroup("a", rule("new:ours", "egress"))},
			want: `held SecurityGroup/ours: create, with no rules: it goes with "SecurityGroup/ours: allow egress of any protocol to 10.1.0.0/16"; both need --allow disruptive
				held SecurityGroup/ours: allow egress of any protocol to 10.1.0.0/16: it needs --allow disruptive
				held Port/a: attach security group ours: it goes with "SecurityGroup/ours: allow egress of any protocol to 10.1.0.0/16"; both need --allow disruptive
				fixes 0, leaves 1`,
		},
		"one finding's gate holds the merged action": {
			faults: []fault{lacksPair("a", "10.1.0.0/24"), {name: "careful", actions: []object{gated(addPair("a", "10.1.0.0/24"))}}},
			want: `held Port/a: add address pair 10.1.0.0/24: it needs --allow disruptive
				fixes 0, leaves 2`,
		},
		"two next hops for one range conflict": {
			faults: []fault{lacksRoute("10.1.0.0/24", "10.0.0.1"), lacksRoute("10.1.0.0/24", "10.0.0.2"), lacksPair("a", "10.2.0.0/24")},
			want: `1 Port/a: add address pair 10.2.0.0/24
				held Router/r: add route 10.1.0.0/24 via 10.0.0.1: it conflicts with "Router/r: add route 10.1.0.0/24 via 10.0.0.2", which scripted/first calls for
				held Router/r: add route 10.1.0.0/24 via 10.0.0.2: it conflicts with "Router/r: add route 10.1.0.0/24 via 10.0.0.1", which scripted/first calls for
				fixes 1, leaves 2`,
		},
		"attaching a group conflicts with deleting it": {
			faults:  []fault{leftover("spare"), {name: "use", actions: []object{act("port.add-security-group", "a", "id", "spare")}}},
			options: deleting,
			want: `held Port/a: attach security group spare: it conflicts with "SecurityGroup/spare: delete", which scripted/first calls for
				held SecurityGroup/spare: delete: it conflicts with "Port/a: attach security group spare", which scripted/first calls for
				fixes 0, leaves 2`,
		},
		"rules that take turns are held": {
			faults: []fault{
				{name: "stale", with: []string{"route 10.9.0.0/24 10.0.0.9"}, actions: []object{oldRoute}}, lacksRoute("10.9.0.0/24", "10.0.0.9"),
			},
			want: `held Router/r: remove route 10.9.0.0/24 via 10.0.0.9: it conflicts with "Router/r: add route 10.9.0.0/24 via 10.0.0.9", which scripted/first calls for
				fixes 0, leaves 1`,
		},
		"a fix uncovers the next": {
			faults: []fault{lacksRoute("10.1.0.0/24", "10.0.0.1"), {
				name: "next", with: []string{"route 10.1.0.0/24 10.0.0.1"}, without: []string{"pair a 10.5.0.0/24"}, actions: []object{addPair("a", "10.5.0.0/24")},
			}},
			want: `1 Router/r: add route 10.1.0.0/24 via 10.0.0.1
				2 Port/a: add address pair 10.5.0.0/24 (round 2)
				fixes 1, leaves 0`,
		},
		"only the action that causes an error is held": {
			faults: []fault{stalePair, needsPair, lacksPair("a", "10.1.0.0/24"), lacksPair("b", "10.2.0.0/24")}, options: disruptive,
			want: `1 Port/a: add address pair 10.1.0.0/24
				2 Port/b: add address pair 10.2.0.0/24
				held Port/b: remove address pair 10.9.0.0/24: it would cause a new error: Node/victim: is broken [scripted/second]
				fixes 2, leaves 1`,
		},
		"harm to a rule that was not chosen counts": {
			faults: []fault{stalePair, needsPair}, options: plan.Options{Allow: disruptive.Allow, Rules: []string{"scripted/first"}},
			want: `held Port/b: remove address pair 10.9.0.0/24: it would cause a new error: Node/victim: is broken [scripted/second]
				fixes 0, leaves 1`,
		},
		"a new warning holds nothing": {
			faults: []fault{stalePair, {name: "victim", severity: "warning", without: needsPair.without}}, options: disruptive,
			want: `1 Port/b: remove address pair 10.9.0.0/24
				fixes 1, leaves 1`,
		},
		"info is not repaired unasked": {
			faults: []fault{{name: "hint", severity: "info", actions: []object{addPair("a", "10.1.0.0/24")}}},
			want:   `fixes 0, leaves 1`,
		},
		"what is done already is not planned": {
			faults: []fault{{name: "nagging", actions: []object{addRoute("10.9.0.0/24", "10.0.0.9")}}},
			want:   `fixes 0, leaves 1`,
		},
		"Go refuses whatever a policy asks": {
			faults: []fault{lacksPair("open", "10.1.0.0/24"), lacksGroup("shy"), leftover("old"), leftover("named")}, options: deleting,
			want: `held SecurityGroup/ours: create, with no rules: it goes with "Port/shy: attach security group ours", which is held
				held Port/shy: attach security group ours: security group hidden cannot be read, so this port's groups are not written; ask the cloud's operator
				held Port/open: add address pair 10.1.0.0/24: port security is off on it, so Neutron takes no pairs or groups
				held SecurityGroup/named: delete: rule rule of security group nodes names it, and would be deleted with it
				held SecurityGroup/old: delete: the group is on port b
				fixes 0, leaves 4`,
		},
		"a group is detached and then deleted, under one gate": {
			faults: []fault{leftover("old", detach)}, options: deleting,
			want: `1 Port/b: detach security group old
				2 SecurityGroup/old: delete <1
				fixes 1, leaves 0`,
		},
		"over the limit a preview warns": {
			faults: []fault{leftover("old", detach), leftover("spare")}, options: plan.Options{Allow: deleting.Allow, MaxDeletes: 1},
			want: `1 Port/b: detach security group old
				2 SecurityGroup/old: delete <1
				3 SecurityGroup/spare: delete
				the plan deletes 2 and --max-deletes is 1, so nothing is deleted; review it, then give --max-deletes 2
				fixes 2, leaves 0`,
		},
		"over the limit an apply deletes and detaches nothing": {
			faults:  []fault{leftover("old", detach), leftover("spare"), lacksPair("a", "10.1.0.0/24")},
			options: plan.Options{Allow: deleting.Allow, MaxDeletes: 1, Applying: true},
			want: `1 Port/a: add address pair 10.1.0.0/24
				held Port/b: detach security group old: it goes with "SecurityGroup/old: delete", which is held
				held SecurityGroup/old: delete: the plan has more deletions than --max-deletes allows
				held SecurityGroup/spare: delete: the plan has more deletions than --max-deletes allows
				the plan deletes 2 and --max-deletes is 1, so nothing is deleted; review it, then give --max-deletes 2
				fixes 1, leaves 2`,
		},
	} {
		t.Run(name, func(t *testing.T) { wantOutline(t, build(t, world(c.faults...), c.options), c.want) })
	}
}

func TestRoundsAreBounded(t *testing.T) {
	var chain []fault
	for i := range 8 {
		link := lacksPair("a", fmt.Sprintf("10.%d.0.0/24", i))
		if link.severity = "warning"; i > 0 {
			link.with = chain[i-1].without
		}
		chain = append(chain, link)
	}
	p := build(t, world(chain...), plan.Options{})
	if len(p.Actions) != 5 || p.Summary.Leaves != 1 || !strings.Contains(strings.Join(p.Warnings, ""), "after 5 rounds") {
		t.Error(outline(p))
	}
}

func TestWhatTheSearchCannotClearStaysHeld(t *testing.T) {
	var faults []fault
	for i := range 40 {
		harmful := lacksRoute(fmt.Sprintf("10.1.%d.0/24", i), "10.0.0.1")
		faults = append(faults, harmful, fault{name: fmt.Sprint("victim-", i), with: harmful.without})
	}
	harmless := lacksPair("a", "10.2.0.0/24")
	harmless.rule = "second"
	p := build(t, world(append(faults, harmless)...), plan.Options{})
	if len(p.Actions) != 1 || p.Actions[0].Verb != "port.add-address-pair" || len(p.Held) != 40 {
		t.Error(outline(p))
	}
}

func TestLimitsAndQuotasAreForeseen(t *testing.T) {
	faults := []fault{lacksGroup("a", rule("new:ours", "ingress"))}
	for i := range 30 {
		faults = append(faults, lacksRoute(fmt.Sprintf("10.1.%d.0/24", i), "10.0.0.1"))
	}
	for i := range 10 {
		faults = append(faults, lacksPair("a", fmt.Sprintf("10.2.%d.0/24", i)), lacksPair("b", fmt.Sprintf("10.3.%d.0/24", i)))
	}
	state := world(faults...)
	state.Set("openstack.network_quotas", raw(
		object{"id": "security_group", "limit": -1, "used": 50}, object{"id": "security_group_rule", "limit": 100, "used": 99},
	))
	want := []string{
		"Port/b would have 11 address pairs; Neutron takes 10 unless its operator raised the limit",
		"Router/r would have 31 routes; Neutron takes 30 unless its operator raised the limit",
		"the plan needs 2 of the security_group_rule quota, and 1 of 100 are free; delete what you do not need, or ask the cloud's operator to raise the quota",
	}
	if got := build(t, state, plan.Options{}).Warnings; !slices.Equal(got, want) {
		t.Errorf("warnings: %q", got)
	}
}
