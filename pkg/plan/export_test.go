package plan

// Unjudged is for the tests of order and holds, whose ports and routes belong to no cluster.
func (o Options) Unjudged() Options {
	o.unjudged = true
	return o
}
