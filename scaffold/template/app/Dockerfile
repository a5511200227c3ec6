ARG BASE_IMAGE
FROM ${BASE_IMAGE}
COPY start.sh /start.sh
CMD ["/start.sh"]
