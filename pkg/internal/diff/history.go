package diff

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// History returns the snapshots that `watch` keeps under a directory, oldest first. It returns nil if the path is no directory.
// The directory may be the state directory, in which the context chooses a cluster, or any directory on the way to the snapshots.
func History(dir, kubeContext string) ([]string, error) {
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return nil, nil //nolint:nilerr // the caller reports what is wrong with a file
	}
	for _, pattern := range []string{"snapshots/*.json", "*/snapshots/*.json", "*.json"} {
		found, _ := fs.Glob(os.DirFS(dir), pattern)
		var clusters, files []string
		for _, file := range found {
			cluster := path.Dir(path.Dir(file))
			if cluster == "." || kubeContext == "" || cluster == kubeContext {
				clusters, files = append(clusters, cluster), append(files, filepath.Join(dir, file))
			}
		}
		if clusters = slices.Compact(clusters); len(clusters) > 1 {
			return nil, fmt.Errorf("%s holds the history of several clusters (%s); name the directory of one, such as %s",
				dir, strings.Join(clusters, ", "), filepath.Join(dir, clusters[0]))
		}
		if len(files) > 0 {
			return files, nil
		}
	}
	return nil, fmt.Errorf("%s holds no snapshots of this cluster; give a snapshot file, or the directory that watch --state-dir writes", dir)
}
