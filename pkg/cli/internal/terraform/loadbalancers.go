package terraform

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
)

// octaviaAttributes are those of every Octavia resource.
type octaviaAttributes struct {
	Name         string `json:"name"`
	AdminStateUp *bool  `json:"admin_state_up"`
}

func (after octaviaAttributes) resource(c *cloud, id string) shapes.OctaviaResource {
	return shapes.OctaviaResource{
		ID: id, Name: after.Name, ProjectID: c.Cloud.ProjectID, TenantID: c.Cloud.ProjectID, CreatedAt: c.longAgo(),
		AdminStateUp: enabled(after.AdminStateUp), ProvisioningStatus: "ACTIVE", OperatingStatus: "ONLINE",
	}
}

func (after octaviaAttributes) write(resource *shapes.OctaviaResource, before octaviaAttributes) {
	set(&resource.Name, before.Name, after.Name)
	if up := enabled(after.AdminStateUp); up != enabled(before.AdminStateUp) {
		resource.AdminStateUp, resource.OperatingStatus = up, map[bool]string{true: "ONLINE", false: "OFFLINE"}[up]
	}
}

func links(ids ...string) (list []shapes.Link) {
	for _, id := range without(ids, "") {
		list = append(list, shapes.Link{ID: id})
	}
	return list
}

type loadBalancerAttributes struct {
	octaviaAttributes
	Subnet   string   `json:"vip_subnet_id"`
	Network  string   `json:"vip_network_id"`
	Address  string   `json:"vip_address"`
	Provider string   `json:"loadbalancer_provider"`
	Groups   []string `json:"security_group_ids"`
}

var loadBalancerModel = model[loadBalancerAttributes]{
	routine: true,
	create: func(c *cloud, id string, a loadBalancerAttributes) error {
		subnet, _ := get[shapes.Subnet](c, "Subnet", a.Subnet)
		return put(c, "LoadBalancer", id, shapes.LoadBalancer{
			OctaviaResource: a.resource(c, id), Provider: cmp.Or(a.Provider, "amphora"),
			VIPAddress: orNull(a.Address), VIPSubnetID: orNull(a.Subnet), VIPNetworkID: orNull(cmp.Or(a.Network, subnet.NetworkID)),
		})
	},
	update: func(c *cloud, id string, before, after loadBalancerAttributes) error {
		if !sameSet(before.Groups, after.Groups) {
			return errors.New("the effect of security groups on a VIP port depends on Octavia's provider")
		}
		return edit(c, "LoadBalancer", id, func(lb *shapes.LoadBalancer) { after.write(&lb.OctaviaResource, before.octaviaAttributes) })
	},
	remove: func(c *cloud, id string, _ loadBalancerAttributes) error {
		lb, err := get[shapes.LoadBalancer](c, "LoadBalancer", id)
		if err == nil && len(lb.Listeners)+len(lb.Pools) > 0 {
			return refused("load balancer", "it has listeners or pools that the plan does not delete")
		}
		for _, port := range c.ports(func(port shapes.Port) bool { return is(lb.VIPPortID, port.ID) }) {
			err = errors.Join(err, c.dropPort(port.ID))
		}
		return cmp.Or(err, drop[shapes.LoadBalancer](c, "LoadBalancer", id))
	},
}

type listenerAttributes struct {
	octaviaAttributes
	LoadBalancer string   `json:"loadbalancer_id"`
	Protocol     string   `json:"protocol"`
	Port         int      `json:"protocol_port"`
	DefaultPool  string   `json:"default_pool_id"`
	AllowedCIDRs []string `json:"allowed_cidrs"`
}

func (after listenerAttributes) write(listener *shapes.Listener, before listenerAttributes) {
	after.octaviaAttributes.write(&listener.OctaviaResource, before.octaviaAttributes)
	if before.DefaultPool != after.DefaultPool {
		listener.DefaultPoolID = orNull(after.DefaultPool)
	}
	if !sameSet(before.AllowedCIDRs, after.AllowedCIDRs) {
		listener.AllowedCIDRs = &after.AllowedCIDRs
	}
}

var listenerModel = model[listenerAttributes]{
	identity: func(a listenerAttributes) string { return fmt.Sprint(a.LoadBalancer, " ", a.Protocol, " ", a.Port) },
	create: func(c *cloud, id string, a listenerAttributes) error {
		listener := shapes.Listener{OctaviaResource: a.resource(c, id), Protocol: a.Protocol, ProtocolPort: a.Port, Loadbalancers: links(a.LoadBalancer)}
		a.write(&listener, listenerAttributes{})
		if err := edit(c, "LoadBalancer", a.LoadBalancer, func(lb *shapes.LoadBalancer) { lb.Listeners = with(lb.Listeners, links(id)...) }); err != nil {
			return err
		}
		return put(c, "Listener", id, listener)
	},
	update: func(c *cloud, id string, before, after listenerAttributes) error {
		return edit(c, "Listener", id, func(listener *shapes.Listener) { after.write(listener, before) })
	},
	remove: func(c *cloud, id string, a listenerAttributes) error {
		err := edit(c, "LoadBalancer", a.LoadBalancer, func(lb *shapes.LoadBalancer) { lb.Listeners = without(lb.Listeners, links(id)...) })
		for _, pool := range matching(c, "Pool", func(pool shapes.Pool) bool { return slices.Contains(pool.Listeners, shapes.Link{ID: id}) }) {
			err = errors.Join(err, edit(c, "Pool", pool.ID, func(pool *shapes.Pool) { pool.Listeners = without(pool.Listeners, links(id)...) }))
		}
		return cmp.Or(err, drop[shapes.Listener](c, "Listener", id))
	},
}
