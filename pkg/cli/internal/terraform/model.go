package terraform

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"
)

// modelRow names a resource type of the OpenStack provider, without "openstack_".
type modelRow struct {
	name string
	resourceModel
}

// models has each resource after those that it refers to.
var models = []modelRow{
	{"networking_network_v2", networkModel},
	{"networking_subnet_v2", subnetModel},
	{"networking_subnet_route_v2", subnetRouteModel},
	{"networking_secgroup_v2", groupModel},
	{"networking_secgroup_rule_v2", ruleModel},
	{"networking_router_v2", routerModel},
	{"networking_port_v2", portModel},
	{"networking_port_secgroup_associate_v2", portGroupsModel},
	{"networking_router_interface_v2", interfaceModel},
	{"networking_router_route_v2", routeModel},
	{"networking_router_routes_v2", routesModel},
	{"compute_instance_v2", serverModel},
	{"lb_loadbalancer_v2", loadBalancerModel},
	{"lb_listener_v2", listenerModel},
	{"lb_pool_v2", poolModel},
	{"lb_member_v2", memberModel},
	{"lb_members_v2", membersModel},
	{"lb_monitor_v2", monitorModel},
	{"networking_floatingip_v2", floatingIPModel},
	{"networking_floatingip_associate_v2", associationModel},
}

// cannotMatter reports whether no rule depends on a change to a resource type that has no model.
func cannotMatter(name string, isNew bool) bool {
	unrelated := []string{"compute_keypair_", "images_", "objectstorage_", "dns_", "db_", "workflow_"}
	if isNew {
		unrelated = append(unrelated, "blockstorage_volume_v", "compute_servergroup_", "keymanager_", "sharedfilesystem_")
	}
	return slices.ContainsFunc(unrelated, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

type resourceModel interface {
	attributes() reflect.Type
	steps(change *tfjson.ResourceChange, read values, rank int) ([]step, error)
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
}

func (model[T]) attributes() reflect.Type { return reflect.TypeFor[T]() }

func (m model[T]) steps(change *tfjson.ResourceChange, read values, rank int) ([]step, error) {
	var before, after T
	if json.Unmarshal(read.before, &before) != nil || json.Unmarshal(read.after, &after) != nil {
		return nil, errors.New("an attribute does not have the type that the OpenStack provider gives it")
	}
	creation := step{change.Address, rank, m.routine, func(c *cloud) error { return m.create(c, plannedID(change.Address), after) }}
	deletion := step{change.Address, 3*len(models) - rank, false, func(c *cloud) error { return m.remove(c, read.id, before) }}
	update := step{change.Address, len(models) + rank, false, func(c *cloud) error {
		switch {
		case m.link && (m.update == nil || deletes(change)):
			return cmp.Or(deletion.run(c), creation.run(c))
		case m.update == nil:
			return nil
		}
		return m.update(c, read.id, before, after)
	}}
	if read.hidden != "" {
		unknown := func(*cloud) error { return fmt.Errorf("its %s", read.hidden) }
		creation.run, update.run = unknown, unknown
	}

	switch {
	case !deletes(change) && creates(change):
		return []step{creation}, nil
	case deletes(change) && !creates(change):
		return []step{deletion}, nil
	// Half of a replacement would report a loss that the other half makes good.
	case !deletes(change), m.link, read.hidden != "" && !m.routine:
		return []step{update}, nil
	}
	return []step{creation, deletion}, nil
}
