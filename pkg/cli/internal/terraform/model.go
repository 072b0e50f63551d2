package terraform

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// modelRow names a resource type of the OpenStack provider, without "openstack_".
type modelRow struct {
	name string
	resourceModel
	// harmless lists the attributes that the model does not read, and whose change cannot affect a cluster.
	harmless string
}

const (
	// harmlessEverywhere holds the provider's own settings, and what it only reports.
	harmlessEverywhere = "timeouts all_tags all_metadata all_fixed_ips all_security_group_ids dns_assignment created updated"
	// harmlessWhenNew says where an object is made, or is a label that no controller has come to rely on.
	harmlessWhenNew = "id region tenant_id project_id description tags"
	labels          = "description tags "
)

// models has each resource after those that it refers to.
var models = []modelRow{
	{"networking_network_v2", networkModel, labels},
	{"networking_subnet_v2", subnetModel, labels + "allocation_pools dns_publish_fixed_ip"},
	{"networking_subnet_route_v2", subnetRouteModel, ""},
	{"networking_secgroup_v2", groupModel, labels},
	{"networking_secgroup_rule_v2", ruleModel, labels},
	{"networking_router_v2", routerModel, labels + "vendor_options"},
	{"networking_port_v2", portModel, labels},
	{"networking_port_secgroup_associate_v2", portGroupsModel, ""},
	{"networking_router_interface_v2", interfaceModel, ""},
	{"networking_router_route_v2", routeModel, ""},
	{"networking_router_routes_v2", routesModel, ""},
	{"compute_instance_v2", serverModel, labels + "metadata force_delete stop_before_destroy vendor_options"},
	// The cloud controller knows its load balancers by their tags and descriptions.
	{"lb_loadbalancer_v2", loadBalancerModel, ""},
	{"lb_listener_v2", listenerModel, "description"},
	{"lb_pool_v2", poolModel, labels},
	{"lb_member_v2", memberModel, labels},
	{"lb_members_v2", membersModel, ""},
	{"lb_monitor_v2", monitorModel, labels},
	{"networking_floatingip_v2", floatingIPModel, labels + "pool dns_name dns_domain"},
	{"networking_floatingip_associate_v2", associationModel, labels},
}

// servesOthers reports whether clients that no snapshot shows may depend on a resource type, so that the rules judge only a part of a change.
func servesOthers(name string) bool {
	return name == "networking_network_v2" || hasPrefix(name, "lb_", "networking_floatingip_")
}

// staysLocal reports whether a resource type is of a provider that reaches no cloud.
func staysLocal(resourceType string) bool {
	return hasPrefix(resourceType, "local_", "random_", "tls_", "time_", "template_", "cloudinit_", "ansible_host", "ansible_group")
}

func hasPrefix(name string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

// cannotMatter reports whether no rule depends on a change to a resource type that has no model.
func cannotMatter(name string, isNew bool) bool {
	unrelated := []string{"compute_keypair_", "images_", "objectstorage_", "dns_", "db_", "workflow_"}
	if isNew {
		unrelated = append(unrelated, "blockstorage_volume_v", "compute_servergroup_", "keymanager_", "sharedfilesystem_")
	}
	return hasPrefix(name, unrelated...)
}

type resourceModel interface {
	attributes() reflect.Type
	isLink() bool
	isPart() bool
	steps(change change, read values, rank int, twins twins) ([]step, error)
}

// model says what the provider does for one resource type. The fields of T are the attributes that matter.
type model[T any] struct {
	create func(c *cloud, id string, after T) error
	remove func(c *cloud, id string, before T) error
	// update is nil where no attribute that matters can change in place.
	update func(c *cloud, id string, before, after T) error
	// link marks a resource that is a part of another object, such as a route. The old part goes before the new one comes.
	link bool
	// routine marks a resource whose creation breaks nothing by itself.
	routine bool
	// identity is set where OpenStack refuses a second object with the same one.
	identity func(T) string
	// holds, if set, says what keeps the object from being destroyed before its replacement exists.
	holds func(c *cloud, id string) *Halt
}

func (model[T]) attributes() reflect.Type { return reflect.TypeFor[T]() }

func (m model[T]) isLink() bool { return m.link }

// isPart is true for a link, and for what is unique within its parent, as a rule is in its group.
func (m model[T]) isPart() bool { return m.link || m.identity != nil }

func (m model[T]) steps(change change, read values, rank int, twins twins) ([]step, error) {
	var before, after T
	if json.Unmarshal(read.before, &before) != nil || json.Unmarshal(read.after, &after) != nil {
		return nil, errors.New("an attribute does not have the type that the OpenStack provider gives it")
	}
	touched, address, id := change.touched(), change.Address, change.id()
	deletes, creates, createsFirst := change.deletes(), change.creates(), change.Change.Actions[0] == "create"
	if m.identity != nil && deletes {
		twins.deleted(change.Type+m.identity(before), touched)
	}
	if m.identity != nil && creates && read.hidden == "" {
		twins.created(change.Type+m.identity(after), touched, createsFirst)
	}
	creation := step{touched, rank, m.routine, func(c *cloud) error { return m.create(c, plannedID(address), after) }}
	deletion := step{touched, 3*len(models) - rank, false, func(c *cloud) error {
		if m.holds != nil && creates && !createsFirst {
			if halt := m.holds(c, id); halt != nil {
				return halt
			}
		}
		return m.remove(c, id, before)
	}}
	update := step{touched, len(models) + rank, false, func(c *cloud) error {
		switch {
		case m.link && (m.update == nil || deletes):
			return cmp.Or(deletion.run(c), creation.run(c))
		case m.update == nil:
			return nil
		}
		return m.update(c, id, before, after)
	}}
	if read.hidden != "" {
		unknown := func(*cloud) error { return fmt.Errorf("its %s", read.hidden) }
		creation.run, update.run = unknown, unknown
	}

	switch {
	case !deletes && creates:
		return []step{creation}, nil
	case deletes && !creates:
		return []step{deletion}, nil
	// Half of a replacement would report a loss that the other half makes good.
	case !deletes, m.link, read.hidden != "" && !m.routine:
		return []step{update}, nil
	}
	return []step{creation, deletion}, nil
}
