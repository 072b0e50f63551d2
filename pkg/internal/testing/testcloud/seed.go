package testcloud

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
)

// Root is the module's directory, found from the one that the test started in.
var Root = func() string {
	dir, _ := os.Getwd()
	for dir != filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			break
		}
		dir = filepath.Dir(dir)
	}
	return dir
}()

func (f *fake) seed() error {
	files, err := recording(cmp.Or(f.Recorded, "seeded"))
	if err != nil {
		return err
	}
	if f.Snapshot != nil {
		const extensions = "openstack/extensions.json"
		files = map[string][]byte{extensions: files[extensions]}
		if err := f.loadSnapshot(); err != nil {
			return fmt.Errorf("snapshot: %w", err)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if err := f.loadRecorded(name, files[name]); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	if len(f.store.of("flavors").all()) == 0 {
		f.store.of("flavors").put("small", Object{
			"id": "small", "name": "small", "description": nil, "vcpus": 1, "ram": 512, "disk": 1, "swap": "", "extra_specs": Object{}, "rxtx_factor": 1,
			"OS-FLV-DISABLED:disabled": false, "OS-FLV-EXT-DATA:ephemeral": 0, "os-flavor-access:is_public": true, "links": ownLinks("flavors/small"),
		})
	}
	for plural, seeded := range map[string]Object{
		"nova_zones":   {"id": "nova", "name": "nova", "available": true},
		"cinder_zones": {"id": "nova", "name": "nova", "available": true},
		"cinder_types": {"id": uuidOf("type"), "name": "__DEFAULT__", "description": "Default Volume Type", "is_public": true},
		"images":       {"id": uuidOf("image"), "name": "node", "status": "active", "visibility": "public", "tags": []any{"node"}, "os_hidden": false},
	} {
		if len(f.store.of(plural).all()) == 0 {
			f.store.of(plural).put(seeded.id(), seeded)
		}
	}
	for name, k := range f.clusters {
		for _, namespace := range []string{"default", "kube-system"} {
			if k.store.of("namespaces").get("/"+namespace) == nil {
				k.load("", namespaceObject(namespace, uuidOf(name+namespace)))
			}
		}
	}
	return nil
}

func namespaceObject(name, uid string) Object {
	return Object{"apiVersion": "v1", "kind": "Namespace", "metadata": Object{
		"name": name, "uid": uid, "creationTimestamp": time.Now().UTC().Add(-30 * 24 * time.Hour).Format(zonedTime),
	}}
}

var recordings sync.Map

// recording reads a directory of testdata/recorded once.
func recording(name string) (map[string][]byte, error) {
	read, _ := recordings.LoadOrStore(name, sync.OnceValues(func() (map[string][]byte, error) {
		dir, files := os.DirFS(filepath.Join(Root, "testdata", "recorded", name)), map[string][]byte{}
		err := fs.WalkDir(dir, ".", func(file string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				files[file], err = fs.ReadFile(dir, file)
			}
			return err
		})
		if err != nil {
			return nil, fmt.Errorf("recorded state %q: %w", name, err)
		}
		return aged(files), nil
	}))
	return read.(func() (map[string][]byte, error))()
}

var timestamp = regexp.MustCompile(`\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d`)

// aged moves all times by one amount so that the newest is a day old, whatever this machine's clock says.
func aged(files map[string][]byte) map[string][]byte {
	var newest []byte
	for _, data := range files {
		newest = slices.MaxFunc(append(timestamp.FindAll(data, -1), newest), bytes.Compare)
	}
	last, _ := time.Parse(octaviaTime, string(newest))
	shift := time.Since(last) - 24*time.Hour
	for name, data := range files {
		files[name] = timestamp.ReplaceAllFunc(data, func(stamp []byte) []byte {
			at, _ := time.Parse(octaviaTime, string(stamp))
			return at.Add(shift).AppendFormat(nil, octaviaTime)
		})
	}
	return files
}

func (f *fake) loadRecorded(name string, data []byte) error {
	side, file, _ := strings.Cut(strings.TrimSuffix(name, ".json"), "/")
	// servers-2.60 holds all that servers does.
	if file == "refusals" || file == "servers" {
		return nil
	}
	document, err := decode(data)
	switch {
	case err != nil:
		return err
	case side != "openstack" && document.has("items"):
		for _, item := range document.Objects("items") {
			f.clusters[side].load(file, item)
		}
	case side != "openstack":
		f.clusters[side].load("", document)
	default:
		plural := strings.ReplaceAll(strings.TrimSuffix(cmp.Or(strings.TrimSuffix(path.Dir(file), "."), file), "-2.60"), "-", "_")
		for _, item := range document.Objects(plural) {
			f.store.of(plural).put(cmp.Or(item.id(), item.Text("alias")), item)
			if plural == "routers" {
				f.projects["lab"] = projectOf(item)
			}
		}
	}
	return nil
}

// load stores an object as it is. One with no kind is taken to be of the built-in resource named plural.
func (k *cluster) load(plural string, o Object) bool {
	r, served := k.resource(func(r resource) bool {
		if o.has("kind") {
			return r.apiVersion == o["apiVersion"] && r.kind == o["kind"]
		}
		return r.plural == plural
	})
	if !served {
		if !o.has("kind") || !o.has("apiVersion") {
			return false
		}
		plural = strings.ToLower(o.Text("kind")) + "s"
		plural = strings.NewReplacer("ys\n", "ies", "ss\n", "ses", "\n", "").Replace(plural + "\n")
		r = resource{o.Text("apiVersion"), o.Text("kind"), plural, o.Text("metadata.namespace") != "", true}
		k.implied = append(k.implied, r)
	}
	o.withDefaults(Object{"metadata": Object{}}).Object("metadata").withDefaults(Object{"resourceVersion": "1", "uid": uuidOf(r.key() + objectKey(o))})
	k.store.of(r.key()).put(objectKey(o), o)
	return true
}

// loadSnapshot serves the objects of a snapshot. What the collector derives, such as cloud_controllers, has no API to serve it.
func (f *fake) loadSnapshot() error {
	document, err := decode(f.Snapshot)
	if err != nil {
		return err
	}
	if document["kind"] != "Snapshot" {
		return errors.New("the document is not of kind Snapshot")
	}
	f.projects["lab"] = cmp.Or(document.Text("cloud.project_id"), f.projects["lab"])
	sources := document.Object("sources")
	f.NoOctavia = f.NoOctavia || asObject(sources["openstack.loadbalancers"])["state"] == "absent"
	f.NoCinder = f.NoCinder || asObject(sources["openstack.volumes"])["state"] == "absent"
	quotas := map[string]int{}
	// In this order, pools come before their members.
	for _, key := range slices.Backward(slices.Sorted(maps.Keys(document.Object("openstack")))) {
		for _, item := range document.Objects("openstack." + key) {
			switch {
			case strings.HasSuffix(key, "_quotas"):
				quotas[item.id()] = item.number("limit")
			case key == "external_networks":
				f.store.of("networks").put(item.id(), item)
			default:
				f.load(strings.TrimPrefix(key, "volume_"), item)
			}
		}
	}
	maps.Copy(quotas, f.Quotas)
	f.Quotas = quotas
	f.loadCluster("alpha", document)
	for i, peer := range document.Objects("peers") {
		name := peer.Text("cluster.context")
		if name == "" || name == "alpha" {
			name = fmt.Sprint("peer-", i+1)
		}
		f.loadCluster(name, peer)
	}
	return nil
}

func (f *fake) load(plural string, o Object) {
	if projectOf(o) == "" {
		o["tenant_id"] = f.projects["lab"]
	}
	if plural == "members" {
		pool := f.store.of("pools").get(o.Text("pool_id"))
		if pool != nil && !slices.Contains(pluck(pool.Objects("members"), "id"), o.id()) {
			link(pool, "members", o)
		}
		delete(o, "pool_id")
	}
	f.store.of(plural).put(o.id(), o)
}

func (f *fake) loadCluster(name string, document Object) {
	k := newCluster()
	f.clusters[name] = k
	if uid := document.Text("cluster.uid"); uid != "" {
		namespace := namespaceObject("kube-system", uid)
		maps.Copy(namespace.Object("metadata"), Object{"creationTimestamp": cmp.Or(document.At("cluster.created_at"), namespace.At("metadata.creationTimestamp"))})
		k.load("", namespace)
	}
	for key, items := range document.Object("kubernetes") {
		for _, item := range asList(items) {
			k.load(strings.TrimPrefix(key, "cni_"), asObject(item))
		}
	}
}
