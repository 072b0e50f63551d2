package kube

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/pager"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/httpapi"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
)

// List returns a kind's objects in every namespace, or an error, and never a part. The query may hold selectors.
func (c *Client) List(ctx context.Context, resource Resource, query url.Values) ([]json.RawMessage, error) {
	return c.ListIn(ctx, resource, "", query)
}

// ListIn is List for one namespace.
func (c *Client) ListIn(ctx context.Context, resource Resource, namespace string, query url.Values) ([]json.RawMessage, error) {
	pages := pageReader{client: c, resource: resource, namespace: namespace, query: query, tokens: map[string]bool{}}
	list, _, err := pager.New(pages.read).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	objects := []json.RawMessage{}
	err = meta.EachListItem(list, func(item runtime.Object) error {
		objects = append(objects, item.(*runtime.Unknown).Raw)
		return nil
	})
	return objects, err
}

// pageReader reads the pages that client-go's pager asks for. The pager alone would follow a list that never ends.
type pageReader struct {
	client    *Client
	resource  Resource
	namespace string
	query     url.Values
	tokens    map[string]bool
	size      httpapi.ListSize
}

func (p *pageReader) read(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
	request, err := p.client.request(ctx, http.MethodGet, p.resource, p.namespace)
	if err != nil {
		return nil, err
	}
	for name := range p.query {
		request.Param(name, p.query.Get(name))
	}
	if options.Limit > 0 {
		request.Param("limit", strconv.FormatInt(options.Limit, 10))
	}
	if options.Continue != "" {
		request.Param("continue", options.Continue)
	} else {
		p.size = httpapi.ListSize{}
	}
	body, err := request.send(ctx)
	if httpapi.Status(err) == http.StatusGone && options.Continue != "" {
		// The pager then asks for the whole list in one reply, which cannot expire.
		return nil, apierrors.NewResourceExpired(err.Error())
	}
	if err != nil {
		return nil, err
	}
	page, err := parsePage(body)
	switch {
	case err != nil:
	case page.Continue != "" && (p.tokens[page.Continue] || options.Limit == 0):
		err = errors.New("the token for the next page does not lead on")
	default:
		p.tokens[page.Continue] = true
		err = p.size.Add(ctx, len(page.Items), len(body))
	}
	if err != nil {
		return nil, request.badReply(err)
	}
	return page, nil
}

func parsePage(body []byte) (*internalversion.List, error) {
	fields, err := httpapi.Fields(body)
	if err != nil {
		return nil, err
	}
	page := &internalversion.List{}
	if fields["metadata"] != nil && shapes.Decode(fields["metadata"], &page.ListMeta) != nil {
		return nil, errors.New("the reply's metadata cannot be read")
	}
	// Some aggregated servers write an empty list as null.
	if fields["items"].Kind() == 'n' {
		return page, nil
	}
	objects, err := httpapi.Objects(fields["items"])
	for _, object := range objects {
		page.Items = append(page.Items, &runtime.Unknown{Raw: object})
	}
	return page, err
}
