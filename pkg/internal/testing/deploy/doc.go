// Package deploy tests the manifests and the chart in docs/deploy.
package deploy
