ARG BASE_IMAGE=busybox:latest
FROM ${BASE_IMAGE}
COPY serve.sh /serve.sh
CMD ["sh", "/serve.sh"]
