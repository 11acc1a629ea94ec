# pond behind nginx, monitored by Prometheus. docs/installing.md describes .env and tls/.
name: pond

services:
  pond:
    build:
      context: ..
      dockerfile: docker/Dockerfile
    environment:
      POND_ALLOW_HOST: ${POND_NAME:?put the public host name in .env}
      POND_OPERATOR_TOKEN: ${POND_OPERATOR_TOKEN:?put a random secret in .env}
      POND_TRUSTED_PROXY: ${POND_NETWORK:-172.29.80}.2
    volumes:
      - rooms:/data
    networks:
      default:
        aliases: [pond]
        ipv4_address: ${POND_NETWORK:-172.29.80}.11
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    ulimits:
      nofile: 65536
    restart: unless-stopped

  nginx:
    image: nginx:1.28-alpine
    ports:
      - ${POND_HTTPS_PORT:-443}:443
    volumes:
      - ./nginx-main.conf:/etc/nginx/nginx.conf:ro
      - ./nginx.conf:/etc/nginx/conf.d/default.conf:ro
      - ./tls:/etc/nginx/tls:ro
    networks:
      default:
        ipv4_address: ${POND_NETWORK:-172.29.80}.2
      public: {}
    ulimits:
      nofile: 65536
    depends_on:
      pond: { condition: service_healthy }
    restart: unless-stopped

  prometheus:
    image: prom/prometheus:v3.5.0
    ports:
      - 127.0.0.1:9090:9090
    volumes:
      - ./prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - metrics:/prometheus
    secrets: [operator_token]
    restart: unless-stopped

# Addresses are fixed because pond trusts nginx by its address, and nginx resolves pond only at startup.
networks:
  default:
    ipam:
      config:
        - subnet: ${POND_NETWORK:-172.29.80}.0/24
          gateway: ${POND_NETWORK:-172.29.80}.1
          ip_range: ${POND_NETWORK:-172.29.80}.128/25
  # Without an IPv6 network, Docker proxies IPv6 visitors, and they all get the gateway's address.
  public:
    enable_ipv6: true

secrets:
  operator_token:
    environment: POND_OPERATOR_TOKEN

volumes:
  rooms:
  metrics:
