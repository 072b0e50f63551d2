// Command generate writes the image of the built-in policies to the file that it is given, unless that file is current.
package main

import (
	"log"
	"os"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy/internal/image"
)

func main() {
	log.SetFlags(0)
	path := os.Args[1]
	if saved, _ := os.ReadFile(path); image.Load(saved) != nil {
		return
	}
	compiled, err := image.Compile()
	if err != nil {
		log.Fatal(err)
	}
	if err := os.WriteFile(path, compiled.Save(), 0o644); err != nil {
		log.Fatal(err)
	}
}
