# podman build --tag khost .    or    docker build --file Containerfile --tag khost .
FROM docker.io/library/rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN scripts/dist && mkdir /khost && tar --extract --file dist/khost-*.tar.gz --strip-components 1 --directory /khost

# glibc and CA certificates are all that khost needs.
FROM gcr.io/distroless/cc-debian12:nonroot
COPY --from=build /khost/bin/khost /usr/local/bin/khost
USER 65532:65532
ENTRYPOINT ["/usr/local/bin/khost"]
