# Debian's MariaDB, behind the part of the official image's interface that the template uses.
FROM sitectl-stand-in/mariadb-root
COPY start healthcheck.sh /usr/local/bin/
RUN rm -rf /var/lib/mysql && install -d -o mysql -g mysql /var/lib/mysql /run/mysqld
VOLUME /var/lib/mysql
ENTRYPOINT ["start"]
