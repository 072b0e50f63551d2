package policies_test

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestOnlyTheModelOfOwnershipReadsClaims(t *testing.T) {
	allowed := map[string]bool{"lib/settings/settings.rego": true, "lib/internal/owners/claims/claims.rego": true}
	err := filepath.WalkDir(".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".rego") || strings.HasSuffix(path, "_test.rego") || allowed[filepath.ToSlash(path)] {
			return err
		}
		text, err := os.ReadFile(path)
		if bytes.Contains(text, []byte("settings.claims")) || bytes.Contains(text, []byte("user.claims")) {
			t.Errorf("%s reads --claim; ask lib.internal.owners instead", path)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}
