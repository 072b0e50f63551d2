// Package realcluster tests the plugin beside real kubelets, packets and controllers.
// Its tests need a lab with LAB_NODES=real and LAB_CONTROLLERS=real; `make e2e-real` starts one.
package realcluster
