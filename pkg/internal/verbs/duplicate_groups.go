package verbs

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"time"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
)

// The creator of the group with the lowest ID gives the other creator this long to delete its group.
const (
	duplicateLooks = 8
	duplicatePause = 250 * time.Millisecond
)

// keepOneGroup deletes the group that we have just created if an apply on another machine has created the same group.
// Neutron's names are not unique, so both requests succeed.
//
// If both applies see both groups, the lowest ID stays. If the other group is still there after a while,
// its creator looked before ours existed and is using it, so ours goes.
func keepOneGroup(ctx context.Context, clients *Clients, id, name string, p newGroup) error {
	for look := 1; ; look++ {
		groups, err := listGroupsLike(ctx, clients, name, p)
		others := slices.DeleteFunc(groups, func(group json.RawMessage) bool { return shapes.ID(group) == id })
		// The creation has succeeded, and a failed look must not hide that.
		if err != nil || len(others) == 0 {
			return nil //nolint:nilerr // see above
		}
		if look == duplicateLooks || slices.ContainsFunc(others, func(other json.RawMessage) bool { return shapes.ID(other) < id }) {
			break
		}
		time.Sleep(duplicatePause)
	}
	if err := clients.neutron(ctx, http.MethodDelete, pathOf("security-groups", id), nil, nil); err != nil && !failure(err).Gone {
		return partialError{err}
	}
	return refuse("another apply created the same security group at the same moment; let that apply finish, and run the command again")
}
