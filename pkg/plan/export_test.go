package plan

// Ungated is for the tests of order and holds, whose ports and routes belong to no cluster.
func (o Options) Ungated() Options {
	o.ungated = true
	return o
}
