package collect

import (
	"crypto/x509"
	"encoding/json"
	"encoding/pem"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
)

// decodeRequest adds `decoded` to a CSR, unless its request cannot be parsed.
func decodeRequest(csr json.RawMessage) (json.RawMessage, error) {
	decoded, ok := parseRequest(view[struct {
		Spec struct {
			Request []byte `json:"request"`
		} `json:"spec"`
	}](csr).Spec.Request)
	if !ok {
		return csr, nil
	}
	return withField(csr, "decoded", decoded)
}

func parseRequest(text []byte) (shapes.DecodedRequest, bool) {
	block, _ := pem.Decode(text)
	if block == nil {
		return shapes.DecodedRequest{}, false
	}
	request, err := x509.ParseCertificateRequest(block.Bytes)
	if err != nil {
		return shapes.DecodedRequest{}, false
	}
	decoded := shapes.DecodedRequest{
		CommonName:    request.Subject.CommonName,
		Organizations: append([]string{}, request.Subject.Organization...),
		DNSNames:      append([]string{}, request.DNSNames...),
		IPAddresses:   []string{},
	}
	for _, address := range request.IPAddresses {
		decoded.IPAddresses = append(decoded.IPAddresses, address.String())
	}
	return decoded, true
}
