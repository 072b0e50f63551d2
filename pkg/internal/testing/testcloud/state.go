package testcloud

import "slices"

// The methods here reach past the APIs, to make states that no request can.
// They need a cloud from Start.

func (c *Cloud) inMemory(use func(f *fake)) {
	c.t.Helper()
	if c.fake == nil {
		c.t.Fatal("this needs the in-process cloud; it cannot be done to the lab")
	}
	c.fake.mu.Lock()
	defer c.fake.mu.Unlock()
	use(c.fake)
}

// Put stores an OpenStack object as it is, under a list's key such as "ports", "servers" or "security_groups".
// With no project of its own it belongs to project lab.
func (c *Cloud) Put(plural string, o Object) {
	c.t.Helper()
	c.inMemory(func(f *fake) { f.load(plural, o.Clone().withDefaults(Object{"id": f.newID()})) })
}

// Edit changes the stored OpenStack object that has this name or ID. The function must not use the Cloud.
func (c *Cloud) Edit(plural, nameOrID string, change func(Object)) {
	c.t.Helper()
	c.inMemory(func(f *fake) { change(c.one(f.store.of(plural).all(), plural, nameOrID)) })
}

// Remove drops an OpenStack object, and nothing that refers to it.
func (c *Cloud) Remove(plural, nameOrID string) {
	c.t.Helper()
	c.inMemory(func(f *fake) { f.store.of(plural).remove(c.one(f.store.of(plural).all(), plural, nameOrID).id()) })
}

// PutKubernetes stores an object as it is, times and status included. A kind that the cluster lacks is served from then on.
func (c *Cloud) PutKubernetes(context string, o Object) {
	c.t.Helper()
	c.inMemory(func(f *fake) {
		if k := f.clusters[context]; k == nil || !k.load("", o.Clone()) {
			c.t.Fatalf("cannot put %s into %q: it needs a known context, an apiVersion and a kind", text(o), context)
		}
	})
}

// Configure changes options, such as PageSize or Quotas, of a running cloud.
func (c *Cloud) Configure(change func(*Options)) {
	c.t.Helper()
	c.inMemory(func(f *fake) { change(&f.Options) })
}

// ExpireTokens invalidates every token issued so far.
func (c *Cloud) ExpireTokens() {
	c.t.Helper()
	c.inMemory(func(f *fake) { clear(f.tokens) })
}

func (c *Cloud) one(objects []Object, kind, key string) Object {
	c.t.Helper()
	objects = slices.DeleteFunc(objects, func(o Object) bool {
		return o.id() != key && o.Text("name") != key && o.Text("floating_ip_address") != key && (o.has("name") || o.Text("description") != key)
	})
	if len(objects) != 1 {
		c.t.Fatalf("%d %s match %q", len(objects), kind, key)
	}
	return objects[0]
}
