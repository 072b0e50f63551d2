package testcloud

import (
	"maps"
	"net/http"
	"slices"
)

const attachedVolumes = "os-extended-volumes:volumes_attached"

func (f *fake) cinder(c call) reply {
	c.strip("v3/"+c.project, "v3")
	plural := c.path[0]
	switch {
	case c.is("GET limits"):
		return ok("limits", Object{"rate": []any{}, "absolute": Object{
			"maxTotalVolumes": f.quota("volumes"), "totalVolumesUsed": f.used(c.project, "volumes"),
			"maxTotalSnapshots": f.quota("snapshots"), "totalSnapshotsUsed": f.used(c.project, "snapshots"),
		}})
	case c.is("GET os-quota-sets/*"):
		return f.quotaSet(c, map[string]int{
			"volumes": f.used(c.project, "volumes"), "snapshots": f.used(c.project, "snapshots"),
			"gigabytes": f.sum(c.project, "volumes", "size") + f.sum(c.project, "snapshots", "size"),
		})
	case c.is("GET os-availability-zone"):
		return f.zones("cinder_zones")
	case c.is("GET types"):
		return ok("volume_types", f.store.of("cinder_types").all())
	case plural != "volumes" && plural != "snapshots":
		return c.unknownPath()
	case c.is("GET *"), c.is("GET */detail"):
		return f.listStorage(c, plural)
	case c.is("GET */*"):
		return ok(singular(plural), f.storage(c, plural, c.path[1]))
	case c.is("POST *"):
		return f.createStorage(c, plural)
	case c.is("DELETE */*"):
		return f.removeStorage(c, plural)
	case c.is("POST */*/metadata"):
		o := f.storage(c, plural, c.path[1]).withDefaults(Object{"metadata": Object{}})
		maps.Copy(o.Object("metadata"), c.fields("metadata"))
		return ok("metadata", o["metadata"])
	case c.is("DELETE */*/metadata/*"):
		metadata := f.storage(c, plural, c.path[1]).Object("metadata")
		if !metadata.has(c.path[3]) {
			c.fail(http.StatusNotFound, "Volume %s has no metadata with key %s.", c.path[1], c.path[3])
		}
		delete(metadata, c.path[3])
		return reply{status: http.StatusOK}
	case c.is("POST volumes/*/action"):
		return volumeAction(c, f.storage(c, plural, c.path[1]))
	}
	return c.unknownPath()
}

func (f *fake) storage(c call, plural, id string) Object {
	o := f.store.of(plural).get(id)
	if o == nil || !c.owns(o) {
		c.fail(http.StatusNotFound, "%s %s could not be found.", map[string]string{"volumes": "Volume", "snapshots": "Snapshot"}[plural], id)
	}
	return o
}

func (f *fake) listStorage(c call, plural string) reply {
	project := c.listedProject()
	metadata, _ := decode([]byte(c.query.Get("metadata")))
	items := f.store.of(plural).where(func(o Object) bool {
		for _, key := range []string{"name", "status", "volume_id"} {
			if c.query.Has(key) && o.Text(key) != c.query.Get(key) {
				return false
			}
		}
		for key, value := range metadata {
			if o.Object("metadata")[key] != value {
				return false
			}
		}
		return project == "" || projectOf(o) == project
	})
	if c.is("GET volumes") {
		for i, item := range items {
			items[i] = item.Only("id", "name")
		}
	}
	return f.pageByMarker(c, plural, items, http.StatusNotFound)
}

func (f *fake) createStorage(c call, plural string) reply {
	o := c.fields(singular(plural)).withDefaults(Object{
		"id": f.newID(), "name": nil, "description": nil, "metadata": Object{}, "status": "available",
		"created_at": now(cinderTime), "updated_at": now(cinderTime),
	})
	if plural == "snapshots" {
		delete(o, "force")
		o.withDefaults(Object{"size": f.storage(c, "volumes", o.Text("volume_id"))["size"], "os-extended-snapshot-attributes:project_id": c.project})
		o["os-extended-snapshot-attributes:progress"] = "100%"
	} else {
		o.withDefaults(Object{
			"os-vol-tenant-attr:tenant_id": c.project, "user_id": userID(c.user), "attachments": []any{}, "availability_zone": "nova",
			"bootable": "false", "encrypted": false, "multiattach": false, "snapshot_id": nil, "source_volid": nil, "volume_type": "__DEFAULT__",
			"consistencygroup_id": nil, "replication_status": nil, "links": ownLinks("volumes/" + o.id()),
		})
	}
	if limit := f.quota(plural); limit >= 0 && f.used(c.project, plural) >= limit {
		c.fail(http.StatusRequestEntityTooLarge, "Maximum number of %s allowed (%d) exceeded for quota '%[1]s'.", plural, limit)
	}
	return reply{http.StatusAccepted, Object{singular(plural): f.store.of(plural).put(o.id(), o)}}
}

func (f *fake) removeStorage(c call, plural string) reply {
	o := f.storage(c, plural, c.path[1])
	deletable := slices.Contains([]string{"available", "error", "error_restoring", "error_extending", "error_managing"}, o.Text("status"))
	if !deletable || len(o.Objects("attachments")) > 0 || len(f.store.of("snapshots").having("volume_id", o.id())) > 0 {
		c.fail(http.StatusBadRequest, "Invalid %s: status must be available or error and must not be migrating, attached, belong to a group, have snapshots or be disassociated from snapshots after volume transfer.", singular(plural))
	}
	f.store.of(plural).remove(o.id())
	return reply{status: http.StatusAccepted}
}

func volumeAction(c call, volume Object) reply {
	switch {
	case c.body.has("os-reserve"):
		volume["status"] = "attaching"
	case c.body.has("os-unreserve"):
		volume["status"] = "available"
	case c.body.has("os-reset_status") && c.admin():
		volume["status"] = c.body.At("os-reset_status.status")
	default:
		return forbidden(Volume, c.Request)
	}
	volume["updated_at"] = now(cinderTime)
	return reply{status: http.StatusAccepted}
}

func (f *fake) attachVolume(c call, server Object) reply {
	volume := f.storage(c, "volumes", c.fields("volumeAttachment").Text("volumeId"))
	if volume.Text("status") != "available" {
		c.fail(http.StatusBadRequest, "Invalid volume: volume %s is already attached", volume.id())
	}
	device := "/dev/sd" + string(rune('b'+len(server.Objects(attachedVolumes))))
	volume["status"], volume["updated_at"] = "in-use", now(cinderTime)
	volume["attachments"] = []Object{{
		"id": volume.id(), "attachment_id": f.newID(), "volume_id": volume.id(), "server_id": server.id(),
		"host_name": nil, "device": device, "attached_at": now(cinderTime),
	}}
	server[attachedVolumes] = append(server.Objects(attachedVolumes), Object{"id": volume.id(), "delete_on_termination": false})
	return ok("volumeAttachment", Object{"id": volume.id(), "volumeId": volume.id(), "serverId": server.id(), "device": device})
}

func (f *fake) detachVolume(server Object, id string) {
	server[attachedVolumes] = slices.DeleteFunc(server.Objects(attachedVolumes), func(o Object) bool { return o.id() == id })
	if volume := f.store.of("volumes").get(id); volume != nil {
		volume["status"], volume["attachments"], volume["updated_at"] = "available", []any{}, now(cinderTime)
	}
}
