# Debian's Apache and PHP, laid out like the official image, with a few lines of PHP in place of Drupal.
FROM sitectl-stand-in/drupal-root
COPY bin /usr/local/bin
COPY web /opt/drupal/web
RUN mkdir -p /opt/drupal/web/sites/default /opt/drupal/web/modules /opt/drupal/web/themes \
 && chmod -R a+rX /opt/drupal \
 && rm -r /var/www/html && ln -s /opt/drupal/web /var/www/html \
 && printf 'ServerName localhost\nFallbackResource /index.php\n' >/etc/apache2/conf-enabled/site.conf
ENV PHP_INI_SCAN_DIR=:/usr/local/etc/php/conf.d
ARG DRUPAL_VERSION
ENV DRUPAL_VERSION=$DRUPAL_VERSION
WORKDIR /opt/drupal
STOPSIGNAL SIGWINCH
