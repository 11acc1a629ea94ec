# A cluster of three servers on Redis. It needs the same files as compose.yaml, and REDIS_PASSWORD in .env.
name: pond-cluster

# All three have the DNS name "pond", by which nginx and Prometheus discover them.
x-server: &server
  extends: { file: compose.yaml, service: pond }
  environment:
    POND_REDIS: redis://:${REDIS_PASSWORD:?put a random secret of letters and digits in .env}@redis
  volumes:
    - /data # unused, and so not the named volume of compose.yaml
  depends_on:
    redis: { condition: service_healthy }

services:
  pond: *server

  pond-2:
    <<: *server
    networks:
      default:
        aliases: [pond]
        ipv4_address: ${POND_NETWORK:-172.29.80}.12

  pond-3:
    <<: *server
    networks:
      default:
        aliases: [pond]
        ipv4_address: ${POND_NETWORK:-172.29.80}.13

  redis:
    image: redis:7.2-alpine
    # An acknowledged command must be on disk, and no room may be evicted.
    command: >-
      redis-server --appendonly yes --appendfsync always --maxmemory-policy noeviction
      --requirepass ${REDIS_PASSWORD}
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD}
    healthcheck:
      test: redis-cli ping | grep -q PONG
      interval: 2s
      start_period: 5m # for loading a large append-only file
    volumes:
      - redis:/data
    restart: unless-stopped

  nginx:
    extends: { file: compose.yaml, service: nginx }
    depends_on:
      pond-2: { condition: service_healthy }
      pond-3: { condition: service_healthy }

  prometheus:
    extends: { file: compose.yaml, service: prometheus }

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
  redis:
  metrics:
