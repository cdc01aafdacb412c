select labels->>'build' as build, concurrency from points where labels->>'tag' is null
