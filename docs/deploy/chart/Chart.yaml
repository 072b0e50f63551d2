apiVersion: v2
name: kubectl-openstack
description: Watches a Kubernetes cluster and its OpenStack project, and can repair what it finds
type: application
# A release sets both versions.
version: 0.0.0-dev
appVersion: v0.0.0-dev
