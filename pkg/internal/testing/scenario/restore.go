package scenario

import (
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/testcloud"
)

func (l *lab) read(path string) testcloud.Response {
	return l.Call(testcloud.Spec{Method: http.MethodGet, Path: path, User: "admin"})
}

// write reports a failure and goes on, to leave as little behind as it can.
func (l *lab) write(method, path string, body any) bool {
	response := l.Call(testcloud.Spec{Method: method, Path: path, Body: body, User: "admin"})
	if response.Status >= http.StatusMultipleChoices && response.Status != http.StatusNotFound {
		l.t.Errorf("restoring the lab: %s %s: %d %s", method, path, response.Status, response.Raw)
	}
	return response.Status < http.StatusMultipleChoices
}

func (l *lab) awaitGone(paths ...string) {
	for _, path := range paths {
		l.Await(path+" to go", func() bool { return l.read(path).Status == http.StatusNotFound })
	}
}

// settled waits until an object is not changing. It gives nil for one that is gone.
func (l *lab) settled(path string) (o object) {
	l.Await(path+" to settle", func() bool {
		response := l.read(path)
		if _, o = unwrapped(response.Body); response.Status != http.StatusOK {
			o = nil
		}
		return !strings.HasPrefix(o.Text("provisioning_status"), "PENDING") && o["OS-EXT-STS:task_state"] == nil &&
			!slices.Contains([]string{"creating", "deleting"}, o.Text("status"))
	})
	return o
}

// madeIn lists what the test made in collections that match a pattern, newest first.
func (l *lab) madeIn(pattern string) (paths []string) {
	for _, made := range slices.Backward(l.touched) {
		if matched, _ := path.Match(pattern+"/*", made); matched && l.made[made] {
			paths = append(paths, made)
		}
	}
	return paths
}

func (l *lab) deleteMade(collections ...string) {
	for _, collection := range collections {
		for _, path := range l.madeIn("network/" + collection) {
			l.write(http.MethodDelete, path, nil)
		}
	}
}

// restore undoes the noted writes, in an order in which nothing blocks a deletion.
func (l *lab) restore() {
	l.Intercept(nil)
	l.mu.Lock()
	done := l.restoring
	l.restoring = true
	l.mu.Unlock()
	if done {
		return
	}

	l.deleteMade("floatingips")
	// The ovn provider's first deletion of a load balancer with a disabled listener ends in ERROR, and its second succeeds.
	for _, balancer := range l.madeIn("load-balancer/loadbalancers") {
		if l.settled(balancer) != nil {
			l.write(http.MethodDelete, balancer+"?cascade=true", nil)
		}
	}
	l.deleteSlowly("load-balancer/loadbalancers", "?cascade=true")
	for _, attachment := range l.madeIn("compute/servers/*/os-volume_attachments") {
		// Nova answers before the volume is attached, and cannot detach it until it is.
		l.Await(attachment+" to finish", func() bool {
			return !slices.Contains([]string{"reserved", "attaching"}, l.read("volume/volumes/"+path.Base(attachment)).Body.Text("volume.status"))
		})
	}
	l.deleteSlowly("compute/servers/*/os-volume_attachments", "")
	l.deleteSlowly("compute/servers", "")
	l.deleteSlowly("volume/snapshots", "")
	for _, volume := range l.madeIn("volume/volumes") {
		if o := l.settled(volume); o != nil && o["status"] != "available" {
			l.write(http.MethodPost, volume+"/action", object{"os-reset_status": object{"status": "available", "attach_status": "detached"}})
		}
	}
	l.deleteSlowly("volume/volumes", "")
	l.deleteMade("trunks", "security-group-rules")
	for _, path := range slices.Backward(l.touched) {
		if isCluster(path) {
			l.restoreKubernetes(path)
		} else if saved := l.before[path]; saved != nil {
			l.restoreOpenStack(path, saved)
		}
	}
	for _, router := range l.madeIn("network/routers") {
		l.write(http.MethodPut, router, object{"router": object{"routes": nil}})
	}
	for _, added := range l.interfaces {
		l.write(http.MethodPut, added[0]+"/remove_router_interface", object{"port_id": added[1]})
	}
	l.deleteMade("ports", "routers", "rbac-policies", "security-groups", "address-groups", "subnets", "networks")
	// A new Node would count as joining in the tests that follow.
	if l.recreated {
		if output, err := labCommand("backdate").CombinedOutput(); err != nil {
			l.t.Errorf("restoring the lab: lab backdate: %v\n%s", err, output)
		}
	}
}

func (l *lab) deleteSlowly(pattern, query string) {
	l.awaitGone(slices.DeleteFunc(l.madeIn(pattern), func(path string) bool {
		return l.settled(path) == nil || !l.write(http.MethodDelete, path+query, nil)
	})...)
}

var ruleFields = []string{
	"security_group_id", "project_id", "direction", "ethertype", "protocol", "port_range_min", "port_range_max",
	"remote_ip_prefix", "remote_group_id", "description",
}

func (l *lab) restoreOpenStack(path string, saved *original) {
	key, was := unwrapped(saved.object)
	is := l.settled(path)
	switch {
	case key == "security_group_rule" && is == nil && !l.made["network/security-groups/"+was.Text("security_group_id")]:
		rule := was.Only(ruleFields...)
		if rule["description"] == nil {
			delete(rule, "description")
		}
		l.write(http.MethodPost, "network/security-group-rules", object{key: rule})
	case key == "server" && is != nil && is["status"] != was["status"]:
		l.write(http.MethodPost, path+"/action", object{map[bool]string{true: "os-start", false: "unshelve"}[is["status"] == "SHUTOFF"]: nil})
		l.settled(path)
	case is != nil:
		changed := was.Only(slices.DeleteFunc(saved.fields, func(field string) bool { return was.Text(field) == is.Text(field) })...)
		if tags, retag := changed["tags"]; retag && strings.HasPrefix(path, testcloud.Network) {
			l.write(http.MethodPut, path+"/tags", object{"tags": tags})
			delete(changed, "tags")
		}
		if len(changed) > 0 {
			l.write(http.MethodPut, path, object{key: changed})
		}
	}
}

func (l *lab) restoreKubernetes(item string) {
	saved := l.before[item]
	if saved == nil {
		l.removeKubernetes(item)
		return
	}
	was := saved.object
	was["metadata"] = was.Object("metadata").Only("name", "namespace", "labels", "annotations", "finalizers", "ownerReferences")
	// An update cannot empty a providerID or take back a deletion.
	if response := l.Call(testcloud.Spec{Method: http.MethodPut, Path: item, Body: was}); response.Status != http.StatusOK || response.Body.At("metadata.deletionTimestamp") != nil {
		l.removeKubernetes(item)
		l.write(http.MethodPost, path.Dir(item), was)
		l.recreated = true
	}
	if was["status"] != nil {
		l.write(http.MethodPut, item+"/status", was)
	}
}

func (l *lab) removeKubernetes(path string) {
	if !l.write(http.MethodDelete, path+"?gracePeriodSeconds=0", nil) {
		return
	}
	// A definition's own finalizer is what deletes its objects.
	if !strings.Contains(path, "/customresourcedefinitions/") {
		l.write(http.MethodPatch, path, object{"metadata": object{"finalizers": nil}})
	}
	l.awaitGone(path)
}
