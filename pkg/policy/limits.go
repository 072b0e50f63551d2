package policy

import (
	"bytes"
	"fmt"
)

// The limits on all of an organisation's policies together, which docs/policies.md states.
// Within them, loading takes seconds and less than 1 GB.
const (
	maxRegoBytes  = 2 << 20
	maxDataBytes  = 32 << 20
	maxDataValues = 1_000_000
	maxEntries    = 20_000
	// maxBundleBytes holds for a bundle both as it is stored and when it is unpacked.
	maxBundleBytes = 64 << 20
)

// allowance counts what has been loaded against the limits.
type allowance struct {
	regoBytes, dataBytes, dataValues, entries int
}

func (a *allowance) countEntry() error {
	if a.entries++; a.entries > maxEntries {
		return fmt.Errorf("it has more than %d files and folders; give a folder that holds only policies", maxEntries)
	}
	return nil
}

func (a *allowance) countRego(size int) error {
	if a.regoBytes += size; a.regoBytes > maxRegoBytes {
		return fmt.Errorf("the policies have more than the limit of %d MiB of Rego; move long lists into a data file", maxRegoBytes>>20)
	}
	return nil
}

// countData takes JSON. Counting its punctuation gives at least the number of its keys and values, which decides the memory.
func (a *allowance) countData(document []byte) error {
	a.dataBytes += len(document)
	for _, mark := range []byte(",:[{") {
		a.dataValues += bytes.Count(document, []byte{mark})
	}
	if a.dataBytes > maxDataBytes || a.dataValues > maxDataValues {
		return fmt.Errorf("the data files have more than the limit of %d MiB, or of %d keys and values; keep only the data that a policy reads", maxDataBytes>>20, maxDataValues)
	}
	return nil
}
