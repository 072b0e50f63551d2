package openstack

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/httpapi"
)

// listAttempts is how often a list starts over because the object that marks its next page was deleted.
const listAttempts = 4

// List returns every object of a collection, or an error, and never a part.
// The replies wrap it in key: List(ctx, Network, "ports", "ports", query).
func (c *Client) List(ctx context.Context, service Service, path, key string, query url.Values) ([]json.RawMessage, error) {
	listing, err := c.Pages(ctx, Request{Service: service, Path: path, Query: query}, key, WithIDs)
	return listing.Objects, err
}

// Listing is a whole collection.
type Listing struct {
	Objects []json.RawMessage
	// IDs holds the ID of each object.
	IDs []string
	// Paged says that the service cut the collection into pages.
	Paged bool
}

// IDRule says whether every object of a list must have an ID.
type IDRule bool

// Some lists, such as Neutron's extensions, have no IDs.
const (
	WithIDs    IDRule = true
	AnyObjects IDRule = false
)

// Pages is List for a caller that sets headers, or cares how the list came.
func (c *Client) Pages(ctx context.Context, request Request, key string, rule IDRule) (Listing, error) {
	request.Method = http.MethodGet
	for name, values := range request.Query {
		for _, value := range values {
			if value == "" {
				return Listing{}, fmt.Errorf("the filter %s is empty, and would match everything", name)
			}
		}
	}
	for attempt := 1; ; attempt++ {
		listing, err := c.walk(ctx, request, key, rule)
		if err == nil {
			return listing, nil
		}
		status := httpapi.Status(err)
		if !listing.Paged || status != http.StatusNotFound && status != http.StatusBadRequest {
			return Listing{}, err
		}
		if attempt == listAttempts {
			// Not wrapped: this 404 must not read as "no such collection".
			return Listing{}, errors.New("the list kept changing while it was read: " + err.Error())
		}
	}
}

// walk takes only the marker from a next link. The link's host may be wrong behind a proxy, and Octavia's lacks the filters.
func (c *Client) walk(ctx context.Context, request Request, key string, rule IDRule) (Listing, error) {
	listing := Listing{Objects: []json.RawMessage{}}
	query := url.Values{}
	maps.Copy(query, request.Query)
	request.Query = query
	seenIDs, seenMarkers := map[string]bool{}, map[string]bool{}
	for {
		reply, err := c.send(ctx, request)
		if err != nil {
			return listing, err
		}
		objects, next, err := parsePage(reply, key)
		if err != nil {
			return listing, c.badReply(request, err)
		}
		for _, object := range objects {
			id := ID(object)
			if id == "" && rule == WithIDs {
				return listing, c.badReply(request, errors.New("the reply holds an object with no ID"))
			}
			if identity := cmp.Or(id, string(object)); !seenIDs[identity] {
				seenIDs[identity] = true
				listing.Objects, listing.IDs = append(listing.Objects, object), append(listing.IDs, id)
			}
		}
		if next == nil {
			return listing, nil
		}
		marker := next.Get("marker")
		if marker == "" || seenMarkers[marker] || len(seenMarkers) > len(seenIDs)+maxEmptyPages {
			return listing, c.badReply(request, errors.New("the link to the next page does not lead on"))
		}
		seenMarkers[marker], listing.Paged = true, true
		query.Set("marker", marker)
	}
}

const maxEmptyPages = 100

// parsePage returns a page's objects, and the query of its next link if it has one.
func parsePage(reply *httpapi.Reply, key string) ([]json.RawMessage, url.Values, error) {
	fields, err := reply.Fields()
	if err != nil {
		return nil, nil, err
	}
	if fields[key] == nil {
		return nil, nil, fmt.Errorf("the reply has no %q", key)
	}
	objects, err := httpapi.Objects(fields[key])
	if err != nil {
		return nil, nil, err
	}
	next, err := nextQuery(fields[key+"_links"])
	return objects, next, err
}

func nextQuery(field jsontext.Value) (url.Values, error) {
	var links []struct {
		Rel  string `json:"rel"`
		Href string `json:"href"`
	}
	if field != nil && httpapi.Decode(field, &links) != nil {
		return nil, errors.New("the reply's page links cannot be read")
	}
	for _, link := range links {
		if link.Rel == "next" {
			address, err := url.Parse(link.Href)
			if err != nil {
				return nil, errors.New("the link to the next page is not a URL")
			}
			return address.Query(), nil
		}
	}
	return nil, nil
}

// ID returns an object's ID, or "".
func ID(object json.RawMessage) string {
	var resource struct {
		ID string `json:"id"`
	}
	if httpapi.Decode(object, &resource) != nil {
		return ""
	}
	return resource.ID
}
