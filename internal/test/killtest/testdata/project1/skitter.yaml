CHECK_DIR: checks
HTTPCACHE_DIR: ./httpcache
