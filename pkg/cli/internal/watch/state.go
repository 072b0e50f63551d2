package watch

import (
	"encoding/json"
	"io"
	"os"
	"path/filepath"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/textfile"
)

func readState[T any](path string, into *T) error {
	text, err := textfile.Read(path, textfile.MaxDocument)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, into)
}

func writeState[T any](path string, value T) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return textfile.Write(path, func(out io.Writer) error { return json.NewEncoder(out).Encode(value) })
}
