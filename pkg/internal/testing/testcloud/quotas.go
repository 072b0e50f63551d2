package testcloud

// quotaSet is Nova's and Cinder's report of limits with their use.
func (f *fake) quotaSet(c call, used map[string]int) reply {
	set := Object{"id": c.path[1]}
	for name, count := range used {
		set[name] = Object{"limit": f.quota(name), "in_use": count, "reserved": 0}
	}
	return ok("quota_set", set)
}

// limits is Neutron's and Octavia's report of limits alone.
func (f *fake) limits(names ...string) reply {
	limits := Object{}
	for _, name := range names {
		limits[name] = f.quota(name)
	}
	return ok("quota", limits)
}

// sum adds up a field of a project's objects.
func (f *fake) sum(project, plural, path string) int {
	total := 0
	for _, o := range f.store.of(plural).all() {
		if projectOf(o) == project {
			total += o.number(path)
		}
	}
	return total
}
