s/"v032"( *:)/"newer"\1/g
s/"aic"( *:)/"quick"\1/g
s/"aisimulate"( *:)/"replayed"\1/g
s/("[^"]*)vllm([^"]*" *:)/\1sglang\2/g
s/"frontier_([^"]*" *:)/"my_sim_\1/g
s/(" *: *)(-?[0-9][0-9.eE+-]*)/\1"\2"/g
