set -eu
mkdir -p /www
echo "$GREETING This site's data dates from $(wget -qO- http://db:5000/born)." > /www/index.html
exec httpd -f -p 8080 -h /www
