package testcloud

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
)

// kubeCall is a request for a resource.
type kubeCall struct {
	*http.Request
	resource
	*cluster
	namespace, name, subresource string
}

func (f *fake) kubernetes(k *cluster, r *http.Request, data []byte) reply {
	token := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
	if token != adminToken && token != viewerToken {
		return unauthorized("")
	}
	path := strings.Split(strings.Trim(r.URL.Path, "/"), "/")
	prefix := 3
	if path[0] == "api" {
		prefix = 2
	}
	if len(path) <= prefix {
		return k.discover(strings.Join(path, "/"))
	}
	c := kubeCall{Request: r, cluster: k}
	apiVersion, rest := strings.Join(path[1:prefix], "/"), path[prefix:]
	if len(rest) > 2 && rest[0] == "namespaces" && rest[2] != "status" {
		c.namespace, rest = rest[1], rest[2:]
	}
	rest = append(rest, "", "")
	c.name, c.subresource = rest[1], rest[2]
	// Authorisation comes first: a kind that is not served is forbidden too.
	if token == viewerToken && (r.Method != http.MethodGet || apiVersion != "v1" || rest[0] != "nodes" && rest[0] != "services") {
		return forbidden("", r)
	}
	var served bool
	c.resource, served = k.resource(func(r resource) bool { return r.apiVersion == apiVersion && r.plural == rest[0] })
	if served && c.key() == "pods" && c.subresource == "log" {
		return c.log()
	}
	if !served || c.subresource != "" && (c.subresource != "status" || !c.hasStatus) {
		return notServed()
	}
	switch {
	case r.Method == http.MethodPost:
		created := c.decoded(data)
		answer := c.create(created, f.newID())
		if f.ProbeLetter != nil && c.key() == "pods" && answer.status == http.StatusCreated {
			f.runProbePod(c, created.Clone())
		}
		return answer
	case c.name == "":
		return c.list(f.limit(r.URL.Query(), 0))
	case r.Method == http.MethodGet:
		return reply{http.StatusOK, c.current()}
	case r.Method == http.MethodPut:
		return c.update(c.decoded(data))
	case r.Method == http.MethodPatch:
		return c.update(c.patched(data))
	case f.ProbeLetter != nil && c.key() == "pods":
		return c.removeProbePod(data)
	}
	return c.remove()
}

// log serves the pod's annotation log.test/CONTAINER, or previous.log.test/CONTAINER, as if each line were just written.
func (c kubeCall) log() reply {
	key := "log.test/" + c.URL.Query().Get("container")
	if c.URL.Query().Has("previous") {
		key = "previous." + key
	}
	var log strings.Builder
	written, _ := c.current().Object("metadata.annotations")[key].(string)
	for line := range strings.Lines(written) {
		fmt.Fprint(&log, now(zonedTime), " ", line)
	}
	return reply{http.StatusOK, Object{plainText: log.String()}}
}

// plainText is the only key of a reply that is no JSON.
const plainText = "text/plain"

func objectKey(o Object) string { return o.Text("metadata.namespace") + "/" + o.Text("metadata.name") }

func (c kubeCall) objects() *collection { return c.store.of(c.key()) }

func (c kubeCall) typed(o Object) Object {
	o = maps.Clone(o)
	o["apiVersion"], o["kind"] = c.apiVersion, c.kind
	return o
}

func (c kubeCall) current() Object {
	o := c.objects().get(c.namespace + "/" + c.name)
	if o == nil {
		missing := kubeError(http.StatusNotFound, "NotFound", "%s %q not found", c.key(), c.name)
		missing.body["details"] = Object{"name": c.name, "kind": c.plural}
		refuse(missing)
	}
	return c.typed(o).Clone()
}

func (c kubeCall) decoded(data []byte) Object {
	o, err := decode(data)
	if err != nil || o.Text("metadata.name") == "" {
		refuse(kubeError(http.StatusBadRequest, "BadRequest", "the body is not a JSON object with a name"))
	}
	return o
}

func (c kubeCall) list(limit int) reply {
	query := c.URL.Query()
	byLabel, labelErr := labels.Parse(query.Get("labelSelector"))
	byField, fieldErr := fields.ParseSelector(query.Get("fieldSelector"))
	if labelErr != nil || fieldErr != nil {
		return kubeError(http.StatusBadRequest, "BadRequest", "unable to parse the selector")
	}
	items := c.objects().where(func(o Object) bool {
		labelled, selected := labels.Set{}, fields.Set{}
		for key, value := range o.Object("metadata.labels") {
			labelled[key] = text(value)
		}
		for _, requirement := range byField.Requirements() {
			selected[requirement.Field] = o.Text(requirement.Field)
		}
		return (c.namespace == "" || o.Text("metadata.namespace") == c.namespace) && objectKey(o) > query.Get("continue") &&
			byLabel.Matches(labelled) && byField.Matches(selected)
	})
	slices.SortFunc(items, func(a, b Object) int { return strings.Compare(objectKey(a), objectKey(b)) })
	metadata := Object{"resourceVersion": fmt.Sprint(c.revision)}
	if query.Has("limit") && limit > 0 && len(items) > limit {
		items, metadata["continue"] = items[:limit], objectKey(items[limit-1])
	}
	for i, item := range items {
		items[i] = c.typed(item)
		// Items of built-in kinds do not repeat their type.
		if slices.Contains(builtinResources, c.resource) {
			delete(items[i], "apiVersion")
			delete(items[i], "kind")
		}
	}
	return reply{http.StatusOK, Object{"apiVersion": c.apiVersion, "kind": c.kind + "List", "metadata": metadata, "items": items}}
}

func (c kubeCall) save(o Object) Object {
	c.revision++
	o.Object("metadata")["resourceVersion"] = fmt.Sprint(c.revision)
	if o.At("metadata.deletionTimestamp") != nil && len(o.Texts("metadata.finalizers")) == 0 {
		c.objects().remove(objectKey(o))
		if c.key() == definitions {
			delete(c.store, o.Text("metadata.name"))
		}
	} else {
		c.objects().put(objectKey(o), o)
	}
	return c.typed(o)
}

func (c kubeCall) create(o Object, uid string) reply {
	metadata := o.Object("metadata")
	if c.namespaced {
		metadata["namespace"] = c.namespace
		if c.store.of("namespaces").get("/"+c.namespace) == nil {
			return kubeError(http.StatusNotFound, "NotFound", "namespaces %q not found", c.namespace)
		}
	}
	if c.objects().get(objectKey(o)) != nil {
		return kubeError(http.StatusConflict, "AlreadyExists", "%s %q already exists", c.key(), metadata["name"])
	}
	metadata["uid"], metadata["creationTimestamp"] = uid, now(zonedTime)
	delete(metadata, "deletionTimestamp")
	// A kubelet registers its Node with a status; every other kind starts without one.
	if c.hasStatus && c.key() != "nodes" {
		delete(o, "status")
	}
	c.setDefaults(o)
	return reply{http.StatusCreated, c.save(o)}
}

func (c kubeCall) patched(patch []byte) Object {
	document := encode(c.current())
	var err error
	switch kind := c.Header.Get("Content-Type"); kind {
	case "application/merge-patch+json":
		document, err = jsonpatch.MergePatch(document, patch)
	case "application/json-patch+json":
		var operations jsonpatch.Patch
		if operations, err = jsonpatch.DecodePatch(patch); err == nil {
			document, err = operations.Apply(document)
		}
	default:
		refuse(kubeError(http.StatusUnsupportedMediaType, "UnsupportedMediaType", "the test server does not support %s", kind))
	}
	if err != nil {
		refuse(kubeError(http.StatusUnprocessableEntity, "Invalid", "the server rejected our request due to an error in our request"))
	}
	return c.decoded(document)
}

func (c kubeCall) update(o Object) reply {
	old := c.current()
	for _, key := range []string{"metadata.resourceVersion", "metadata.uid"} {
		if o.Text(key) != "" && o.Text(key) != old.Text(key) {
			return kubeError(http.StatusConflict, "Conflict",
				"Operation cannot be fulfilled on %s %q: the object has been modified; please apply your changes to the latest version and try again", c.key(), c.name)
		}
	}
	if c.hasStatus {
		body, status := o, old
		if c.subresource == "status" {
			body, status = old, o
		}
		o = maps.Clone(body)
		delete(o, "status")
		maps.Copy(o, status.Only("status"))
	}
	for _, key := range []string{"spec.providerID", "spec.podCIDR", "spec.podCIDRs"} {
		if c.key() == "nodes" && old.Text(key) != "" && o.Text(key) != old.Text(key) {
			return kubeError(http.StatusUnprocessableEntity, "Invalid", "Node %q is invalid: %s: Forbidden: node updates may not change it except from \"\" to valid", c.name, key)
		}
	}
	maps.Copy(o.Object("metadata"), old.Object("metadata").Only("uid", "namespace", "creationTimestamp", "deletionTimestamp", "resourceVersion"))
	if text(c.typed(o)) == text(old) {
		return reply{http.StatusOK, old}
	}
	return reply{http.StatusOK, c.save(o)}
}

func (c kubeCall) remove() reply {
	o := c.current()
	o.Object("metadata").withDefaults(Object{"deletionTimestamp": now(zonedTime)})
	return reply{http.StatusOK, c.save(o)}
}
