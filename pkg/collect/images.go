package collect

import (
	"context"
	"net/http"
	"net/url"
	"slices"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/httpapi"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/openstack"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// mostImagesAsked bounds the names, and the IDs, that are looked for beyond the list.
const mostImagesAsked = 10

// readImages reads Glance's default list, which is where the provider looks.
func readImages(ctx context.Context, r *run, src source) (objects, error) {
	list, err := readList(ctx, r, src)
	if err != nil {
		return nil, err
	}
	return marshalAll(views[shapes.Image](list))
}

// lookUpImages adds the images that a spec names and the default list leaves out:
// community images, hidden ones, and shared ones that the project has not accepted.
func (r *run) lookUpImages(ctx context.Context, refs *references) {
	s := refs.s
	if s.Source(images).State != snapshot.Complete {
		return
	}
	listed := map[string]bool{"": true}
	for _, image := range views[shapes.Image](s.Items(images)) {
		listed[image.ID], listed[image.Name] = true, true
	}
	var ids, names []string
	for _, spec := range refs.clusterAPI().unbuilt {
		if id := spec.Image.ID; !listed[id] && len(ids) < mostImagesAsked {
			listed[id], ids = true, append(ids, id)
		}
		if name := spec.Image.Filter.Name; !listed[name] && len(names) < mostImagesAsked {
			listed[name], names = true, append(names, name)
		}
	}
	var more objects
	for _, id := range ids {
		image, err := r.cloud.Do(ctx, openstack.Request{Service: openstack.Image, Method: http.MethodGet, Path: openstack.Path("images", id)})
		lookup := outcomeOf("Image", id, err)
		// Glance's 404 looks like a proxy's, but the list has just come from the same address.
		if httpapi.Status(err) == http.StatusNotFound {
			lookup.Result, lookup.Detail = notFound, ""
		}
		if s.Lookups = append(s.Lookups, lookup); err == nil {
			more = append(more, image)
		}
	}
	for _, name := range names {
		for _, query := range []url.Values{{"visibility": {"community"}}, {"visibility": {"shared"}, "member_status": {"all"}}, {"os_hidden": {"true"}}} {
			query.Set("name", name)
			// The provider does not find these images either, so a failure here loses only a hint.
			list, _ := r.cloud.List(ctx, openstack.Image, "images", "images", query)
			more = slices.Concat(more, list)
		}
	}
	unlisted := views[shapes.Image](more)
	for i := range unlisted {
		unlisted[i].Unlisted = true
	}
	more, err := marshalAll(unlisted)
	extend(s, images, more, err)
}
