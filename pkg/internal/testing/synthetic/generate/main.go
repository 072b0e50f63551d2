// Command generate writes a synthetic cluster's snapshot to standard output.
package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/synthetic"
)

func main() {
	log.SetFlags(0)
	nodes := flag.Int("nodes", 500, "the number of nodes")
	layout := flag.String("layout", string(synthetic.SharedGroups), fmt.Sprint("one of ", synthetic.Layouts))
	health := flag.String("health", string(synthetic.FewFaults), fmt.Sprint("one of ", synthetic.Healths))
	seed := flag.Uint64("seed", 1, "the same seed gives the same snapshot")
	flag.Parse()
	state, _, err := synthetic.Generate(synthetic.Options{
		Nodes: *nodes, Layout: synthetic.Layout(*layout), Health: synthetic.Health(*health), Seed: *seed,
	})
	if err == nil {
		err = json.NewEncoder(os.Stdout).Encode(state)
	}
	if err != nil {
		log.Fatal(err)
	}
}
