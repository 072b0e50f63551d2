package terraform

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
)

type poolAttributes struct {
	octaviaAttributes
	LoadBalancer string `json:"loadbalancer_id"`
	Listener     string `json:"listener_id"`
	Protocol     string `json:"protocol"`
	Method       string `json:"lb_method"`
}

var poolModel = model[poolAttributes]{
	create: func(c *cloud, id string, a poolAttributes) (err error) {
		pool := shapes.Pool{
			OctaviaResource: a.resource(c, id), Protocol: a.Protocol, LBAlgorithm: a.Method,
			Loadbalancers: links(a.LoadBalancer), Listeners: links(a.Listener),
		}
		if a.Listener != "" {
			err = edit(c, "Listener", a.Listener, func(listener *shapes.Listener) {
				listener.DefaultPoolID, pool.Loadbalancers = &id, listener.Loadbalancers
			})
		}
		for _, lb := range pool.Loadbalancers {
			err = errors.Join(err, edit(c, "LoadBalancer", lb.ID, func(lb *shapes.LoadBalancer) { lb.Pools = with(lb.Pools, links(id)...) }))
		}
		if err != nil {
			return err
		}
		return put(c, "Pool", id, pool)
	},
	update: func(c *cloud, id string, before, after poolAttributes) error {
		return edit(c, "Pool", id, func(pool *shapes.Pool) {
			after.write(&pool.OctaviaResource, before.octaviaAttributes)
			set(&pool.LBAlgorithm, before.Method, after.Method)
		})
	},
	remove: func(c *cloud, id string, _ poolAttributes) error {
		pool, err := get[shapes.Pool](c, "Pool", id)
		for _, lb := range pool.Loadbalancers {
			err = errors.Join(err, edit(c, "LoadBalancer", lb.ID, func(lb *shapes.LoadBalancer) { lb.Pools = without(lb.Pools, links(id)...) }))
		}
		for _, listener := range matching(c, "Listener", func(listener shapes.Listener) bool { return is(listener.DefaultPoolID, id) }) {
			err = errors.Join(err, edit(c, "Listener", listener.ID, func(listener *shapes.Listener) { listener.DefaultPoolID = nil }))
		}
		if pool.HealthmonitorID != nil {
			err = errors.Join(err, drop[shapes.HealthMonitor](c, "HealthMonitor", *pool.HealthmonitorID))
		}
		return cmp.Or(err, c.setMembers(id, nil), drop[shapes.Pool](c, "Pool", id))
	},
}

type member struct {
	octaviaAttributes
	Address        string `json:"address"`
	Port           int    `json:"protocol_port"`
	Weight         *int   `json:"weight"`
	MonitorPort    int    `json:"monitor_port"`
	Subnet         string `json:"subnet_id"`
	Backup         bool   `json:"backup"`
	MonitorAddress string `json:"monitor_address"`
}

func (a member) object(c *cloud, id, poolID string) shapes.Member {
	return shapes.Member{
		OctaviaResource: a.resource(c, id), PoolID: poolID, Address: a.Address, ProtocolPort: a.Port, Backup: a.Backup,
		Weight: *cmp.Or(a.Weight, new(1)), MonitorPort: orNull(a.MonitorPort), MonitorAddress: orNull(a.MonitorAddress), SubnetID: orNull(a.Subnet),
	}
}

func (c *cloud) putMember(id, poolID string, a member) error {
	if err := edit(c, "Pool", poolID, func(pool *shapes.Pool) { pool.Members = with(pool.Members, links(id)...) }); err != nil {
		return err
	}
	return put(c, "Member", id, a.object(c, id, poolID))
}

func (c *cloud) dropMember(id, poolID string) error {
	return cmp.Or(edit(c, "Pool", poolID, func(pool *shapes.Pool) { pool.Members = without(pool.Members, links(id)...) }), drop[shapes.Member](c, "Member", id))
}

// setMembers is Octavia's batch update, which also deletes the members that others have added.
func (c *cloud) setMembers(poolID string, wanted []member) (err error) {
	lack := edit(c, "Pool", poolID, func(pool *shapes.Pool) {
		for _, old := range pool.Members {
			err = cmp.Or(err, drop[shapes.Member](c, "Member", old.ID))
		}
		pool.Members = nil
		for _, each := range wanted {
			id := plannedID(fmt.Sprint(poolID, each.Address, " ", each.Port))
			pool.Members, err = append(pool.Members, shapes.Link{ID: id}), cmp.Or(err, put(c, "Member", id, each.object(c, id, poolID)))
		}
	})
	return cmp.Or(lack, err)
}

type memberAttributes struct {
	member
	Pool string `json:"pool_id"`
}

var memberModel = model[memberAttributes]{
	identity: func(a memberAttributes) string { return fmt.Sprint(a.Pool, " ", a.Address, " ", a.Port) },
	create:   func(c *cloud, id string, a memberAttributes) error { return c.putMember(id, a.Pool, a.member) },
	update:   func(c *cloud, id string, _, a memberAttributes) error { return c.putMember(id, a.Pool, a.member) },
	remove:   func(c *cloud, id string, a memberAttributes) error { return c.dropMember(id, a.Pool) },
}

type membersAttributes struct {
	Pool    string   `json:"pool_id"`
	Members []member `json:"member"`
}

var membersModel = model[membersAttributes]{
	link:   true,
	create: func(c *cloud, _ string, a membersAttributes) error { return c.setMembers(a.Pool, a.Members) },
	remove: func(c *cloud, _ string, a membersAttributes) error { return c.setMembers(a.Pool, nil) },
}

type monitorAttributes struct {
	octaviaAttributes
	Pool string `json:"pool_id"`
	Type string `json:"type"`
}

var monitorModel = model[monitorAttributes]{
	identity: func(a monitorAttributes) string { return a.Pool },
	create: func(c *cloud, id string, a monitorAttributes) error {
		if err := edit(c, "Pool", a.Pool, func(pool *shapes.Pool) { pool.HealthmonitorID = &id }); err != nil {
			return err
		}
		return put(c, "HealthMonitor", id, shapes.HealthMonitor{OctaviaResource: a.resource(c, id), Type: a.Type, Pools: links(a.Pool)})
	},
	update: func(c *cloud, id string, before, after monitorAttributes) error {
		return edit(c, "HealthMonitor", id, func(monitor *shapes.HealthMonitor) { after.write(&monitor.OctaviaResource, before.octaviaAttributes) })
	},
	remove: func(c *cloud, id string, a monitorAttributes) error {
		return cmp.Or(drop[shapes.HealthMonitor](c, "HealthMonitor", id), edit(c, "Pool", a.Pool, func(pool *shapes.Pool) {
			if is(pool.HealthmonitorID, id) {
				pool.HealthmonitorID = nil
			}
		}))
	},
}
