package testcloud

import (
	"cmp"
	"net/http"
)

// glance serves only reads. An image with "member_status": "pending" stands for one that is shared and not accepted.
func (f *fake) glance(c call) reply {
	c.strip("v2")
	switch {
	case c.is("GET images"):
		return ok("images", f.store.of("images").where(func(image Object) bool { return isListed(image, c) }))
	case c.is("GET images/*"):
		if image := f.store.of("images").get(c.path[1]); image != nil {
			return reply{http.StatusOK, image}
		}
		return reply{http.StatusNotFound, Object{"message": "No image found with ID " + c.path[1], "code": "404 Not Found", "title": "Not Found"}}
	}
	return c.unknownPath()
}

func isListed(image Object, c call) bool {
	visibility := image.Text("visibility")
	return cmp.Or(c.query.Get("name"), image.Text("name")) == image.Text("name") &&
		(image["os_hidden"] == true) == c.query.Has("os_hidden") &&
		(image["member_status"] == nil || c.query.Get("member_status") == "all") &&
		(c.query.Get("visibility") == visibility || !c.query.Has("visibility") && visibility != "community")
}
