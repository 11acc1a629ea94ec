# From the root of the checkout:
#   docker build -f docker/Dockerfile -t pond .
#   docker run -p 127.0.0.1:8080:8080 -v pond:/data pond

FROM debian:12-slim AS build
WORKDIR /source
COPY . .
RUN ./run package

FROM debian:12-slim
COPY --from=build /source/build/packages/*.deb /tmp/
RUN apt-get update \
 && apt-get install -y --no-install-recommends /tmp/*.deb ca-certificates \
 && rm -rf /tmp/*.deb /var/lib/apt/lists/* \
 && useradd --uid 10001 --no-create-home --shell /usr/sbin/nologin pond \
 && install -d -o pond -g pond -m 700 /data
ENV POND_HOST=0.0.0.0 POND_PORT=8080 POND_DATA=/data
USER 10001
VOLUME /data
EXPOSE 8080
HEALTHCHECK --interval=10s --timeout=3s CMD ["bash", "-c", "exec 3<>/dev/tcp/127.0.0.1/$POND_PORT && printf 'GET /healthz HTTP/1.0\\r\\nHost: localhost\\r\\n\\r\\n' >&3 && read -r _ status _ <&3 && [[ $status == 200 ]]"]
ENTRYPOINT ["pond"]
CMD ["serve"]
