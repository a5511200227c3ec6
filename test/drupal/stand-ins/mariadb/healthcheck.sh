#!/bin/sh
exec mariadb --execute 'DO 1'
