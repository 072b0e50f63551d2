package terraform

import (
	"errors"
	"slices"
	"strings"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
)

type serverAttributes struct {
	Name       string   `json:"name"`
	PowerState string   `json:"power_state"`
	Groups     []string `json:"security_groups"`
}

var serverModel = model[serverAttributes]{
	routine: true,
	create: func(*cloud, string, serverAttributes) error {
		return errors.New("a new server is not a Node until it has joined the cluster")
	},
	update: updateServer,
	remove: removeServer,
}

func updateServer(c *cloud, id string, before, after serverAttributes) error {
	err := edit(c, "Server", id, func(server *shapes.Server) {
		set(&server.Name, before.Name, after.Name)
		if before.PowerState != after.PowerState {
			server.Status, server.Updated = strings.ToUpper(after.PowerState), c.longAgo()
			server.VMState = strings.Replace(after.PowerState, "shutoff", "stopped", 1)
		}
	})
	// Nova adds a group to every port of the server, and removes a group from every port.
	removed, added := c.groupsNamed(without(before.Groups, after.Groups...)...), c.groupsNamed(without(after.Groups, before.Groups...)...)
	for _, port := range c.ports(func(port shapes.Port) bool { return port.DeviceID == id }) {
		err = errors.Join(err, edit(c, "Port", port.ID, func(port *shapes.Port) {
			port.SecurityGroups = with(without(port.SecurityGroups, removed...), added...)
		}))
	}
	return err
}

func removeServer(c *cloud, id string, _ serverAttributes) (err error) {
	// Nova deletes the ports that it made, which have no name, and only unbinds the others.
	for _, port := range c.ports(func(port shapes.Port) bool { return port.DeviceID == id }) {
		if port.Name == "" {
			err = errors.Join(err, c.dropPort(port.ID))
			continue
		}
		err = errors.Join(err, edit(c, "Port", port.ID, func(port *shapes.Port) { port.DeviceID, port.DeviceOwner, port.Status = "", "", "DOWN" }))
	}
	attached := func(attachment shapes.VolumeAttachment) bool { return is(attachment.ServerID, id) }
	for _, volume := range matching(c, "Volume", func(volume shapes.Volume) bool { return slices.ContainsFunc(volume.Attachments, attached) }) {
		err = errors.Join(err, edit(c, "Volume", volume.ID, func(volume *shapes.Volume) {
			if volume.Attachments = slices.DeleteFunc(volume.Attachments, attached); len(volume.Attachments) == 0 {
				volume.Status = "available"
			}
		}))
	}
	return errors.Join(err, drop[shapes.Server](c, "Server", id))
}
