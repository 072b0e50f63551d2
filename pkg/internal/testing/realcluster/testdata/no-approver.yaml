# A kubelet asks for a new certificate whenever its Node's addresses change, and the lab has no approver.
apiVersion: kubectl-openstack/v1
kind: Config
rules:
  addresses/csr-blocked: {enabled: false}
