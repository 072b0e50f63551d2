package pipeline

import (
	"cmp"
	"slices"
	"strings"
)

// otherProjects warns an administrator, whose other tools list the whole cloud, that only one project was read.
func (s *Session) otherProjects() []string {
	isAdmin := func(role string) bool { return strings.EqualFold(role, "admin") }
	if s.Connection == nil || !slices.ContainsFunc(s.Connection.OpenStack.Roles(), isAdmin) {
		return nil
	}
	return []string{"These are an administrator's credentials, but only the project " + cmp.Or(s.State.Cloud.ProjectName, s.State.Cloud.ProjectID) +
		" was read. For the clusters in another project, run audit with credentials that are scoped to that project."}
}
