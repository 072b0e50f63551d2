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
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/httpapi"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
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

// Pages is List for a caller that needs the IDs, or takes objects that have none.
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

// silentCap is where Manila's lists and Nova's server groups end with no link to a next page.
const silentCap = 1000

// walk takes only the position from a next link. gophercloud's pager would follow the link, with the token, to any host.
// That host may be wrong behind a proxy, and Octavia's link lacks the filters.
func (c *Client) walk(ctx context.Context, request Request, key string, rule IDRule) (Listing, error) {
	listing := Listing{Objects: []json.RawMessage{}}
	query := url.Values{}
	maps.Copy(query, request.Query)
	request.Query = query
	seenObjects, seenPositions := map[string]bool{}, map[string]bool{}
	var size httpapi.ListSize
	for {
		body, err := c.Do(ctx, request)
		if err != nil {
			return listing, err
		}
		objects, next, err := parsePage(body, key)
		if err == nil {
			err = size.Add(ctx, len(objects), len(body))
		}
		if err != nil {
			return listing, c.badReply(request, err)
		}
		before := len(listing.Objects)
		for _, object := range objects {
			id := shapes.ID(object)
			if id == "" && rule == WithIDs {
				return listing, c.badReply(request, errors.New("the reply holds an object with no ID"))
			}
			if identity := cmp.Or(id, string(object)); !seenObjects[identity] {
				seenObjects[identity] = true
				listing.Objects, listing.IDs = append(listing.Objects, object), append(listing.IDs, id)
			}
		}
		if next == nil && rule == AnyObjects && len(listing.Objects)-before == silentCap && !request.Service.info().FilterByProject {
			next = url.Values{"offset": {strconv.Itoa(len(listing.Objects))}}
		}
		if next == nil {
			return listing, nil
		}
		parameter := "marker"
		if !next.Has(parameter) {
			parameter = "offset"
		}
		position := next.Get(parameter)
		if position == "" || seenPositions[position] || len(seenPositions) > len(seenObjects)+maxEmptyPages {
			return listing, c.badReply(request, errors.New("the link to the next page does not lead on"))
		}
		seenPositions[position], listing.Paged = true, true
		query.Set(parameter, position)
	}
}

const maxEmptyPages = 100

// parsePage returns a page's objects, and the query of its next link if it has one.
func parsePage(body []byte, key string) ([]json.RawMessage, url.Values, error) {
	fields, err := httpapi.Fields(body)
	if err != nil {
		return nil, nil, err
	}
	if fields[key] == nil {
		return nil, nil, fmt.Errorf("the reply has no %q, only: %.200s", key, httpapi.OneLine(strings.Join(slices.Sorted(maps.Keys(fields)), ", ")))
	}
	objects, err := httpapi.Objects(fields[key])
	if err != nil {
		return nil, nil, err
	}
	link, err := nextLink(fields, key)
	if link == "" || err != nil {
		return objects, nil, err
	}
	address, err := url.Parse(link)
	if err != nil {
		return nil, nil, errors.New("the link to the next page is not a URL")
	}
	return objects, address.Query(), nil
}

// nextLink knows three forms: a list of links under KEY_links (most services), links.next (Designate) and next (Glance, Ironic, Magnum).
func nextLink(fields map[string]jsontext.Value, key string) (string, error) {
	var links []struct {
		Rel  string `json:"rel"`
		Href string `json:"href"`
	}
	var named struct {
		Next string `json:"next"`
	}
	var err error
	switch {
	case fields[key+"_links"] != nil:
		err = shapes.Decode(fields[key+"_links"], &links)
	case fields["links"].Kind() == '[':
		err = shapes.Decode(fields["links"], &links)
	case fields["links"].Kind() == '{':
		err = shapes.Decode(fields["links"], &named)
	case fields["next"] != nil:
		err = shapes.Decode(fields["next"], &named.Next)
	}
	if err != nil {
		return "", errors.New("the reply's page links cannot be read")
	}
	for _, link := range links {
		if link.Rel == "next" {
			return link.Href, nil
		}
	}
	return named.Next, nil
}
