# check=skip=InvalidDefaultArgInFrom

# compose.yaml pins the base image; `sitectl image set --tag drupal=TAG` picks another.
ARG BASE_IMAGE
FROM ${BASE_IMAGE}

COPY php.ini /usr/local/etc/php/conf.d/zz-site.ini
COPY settings.php /opt/drupal/web/sites/default/
COPY install.php start.sh /opt/site/
# COPY keeps the host's file modes, which may shut out www-data.
RUN chmod 644 /usr/local/etc/php/conf.d/zz-site.ini /opt/drupal/web/sites/default/settings.php /opt/site/* \
 && install -d -o www-data -g www-data /opt/drupal/web/sites/default/files /opt/drupal/config/sync

ENTRYPOINT ["sh", "/opt/site/start.sh"]
CMD ["apache2-foreground"]
