select labels->'build' as build from points where concurrency = 1
