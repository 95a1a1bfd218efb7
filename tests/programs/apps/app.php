<?php
// A request with a query stays in flight until the file `release` exists.
if (empty($_SERVER['QUERY_STRING'])) {
    exit(getenv('EDITION'));
}
touch('started');
while (!file_exists('release')) {
    usleep(50000);
}
echo 'finished';
