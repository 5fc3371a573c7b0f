# From the project's root: docker build -f examples/cluster/Dockerfile -t bulksniff .
FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -o /bulksniff ./cmd/bulksniff

# Alpine brings the root certificates, /tmp, and the shell that the Kubernetes examples use.
FROM alpine:3
COPY --from=build /bulksniff /usr/local/bin/bulksniff
USER 65532:65532
ENTRYPOINT ["bulksniff"]
