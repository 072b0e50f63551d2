package policy

// Sources returns every source that the rule reads, whether it requires the source or can do without.
func (r *Rule) Sources() []string { return r.reads.all.sorted() }
