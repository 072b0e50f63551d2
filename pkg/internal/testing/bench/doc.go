// Package bench holds the comparisons that `make bench` prints. docs/performance.md explains them.
package bench
