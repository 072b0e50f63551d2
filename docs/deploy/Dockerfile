# From the repository's root: docker build -f docs/deploy/Dockerfile -t kubectl-openstack .
# CI does not build this file.
FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY cmd cmd
COPY pkg pkg
COPY policies policies
RUN go generate ./pkg/policy
RUN CGO_ENABLED=0 go build -trimpath -ldflags='-s -w' -o /kubectl-openstack ./cmd/kubectl-openstack

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /kubectl-openstack /
COPY LICENSE /
USER 65532:65532
ENTRYPOINT ["/kubectl-openstack"]
