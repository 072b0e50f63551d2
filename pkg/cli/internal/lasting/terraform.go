package lasting

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclwrite"
	ctyjson "github.com/zclconf/go-cty/cty/json"
)

type resource struct {
	Type       string `json:"type"`
	Name       string `json:"name"`
	Attributes []struct {
		Name  string                  `json:"name"`
		Value ctyjson.SimpleJSONValue `json:"value"`
		// IDOf is the type and the name of the resource whose ID is the value.
		IDOf *[2]string `json:"id_of"`
	} `json:"attributes"`
}

const terraformUsage = "This is only what is missing now, so add it beside any earlier fix. Leave out what your own plan already restores."

func (f *Fix) resources() (paragraphs []string, _ error) {
	// Rules share their new group, and two of the plugin's groups may hold the same rule.
	written := map[[2]string]bool{}
	for _, each := range f.Items {
		for _, part := range []*item{each.Group, &each} {
			if part == nil || part.Resource == nil || written[[2]string{part.Resource.Type, part.Resource.Name}] {
				continue
			}
			written[[2]string{part.Resource.Type, part.Resource.Name}] = true
			paragraphs = append(paragraphs, f.about(part.About)+part.Resource.hcl())
		}
	}
	if len(paragraphs) > 0 {
		paragraphs = append([]string{comment(terraformUsage)}, paragraphs...)
	}
	return paragraphs, nil
}

func (r *resource) hcl() string {
	file := hclwrite.NewEmptyFile()
	body := file.Body().AppendNewBlock("resource", []string{r.Type, r.Name}).Body()
	for _, attribute := range r.Attributes {
		if other := attribute.IDOf; other != nil {
			body.SetAttributeTraversal(attribute.Name, hcl.Traversal{hcl.TraverseRoot{Name: other[0]}, hcl.TraverseAttr{Name: other[1]}, hcl.TraverseAttr{Name: "id"}})
		} else {
			body.SetAttributeValue(attribute.Name, attribute.Value.Value)
		}
	}
	return string(file.Bytes())
}
