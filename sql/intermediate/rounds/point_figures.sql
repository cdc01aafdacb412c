-- One row per point: the medians of its rounds, or its only measurement.
-- scope: month
-- kept: view
select
    hash_key(run_key) as point_key,
    source, artifact, first_variant, offline, series_key, moment, {{ (dimensions + origins + counts + figures + energy) | each }},
    cast(null as double) as throughput_spread, cast(null as double) as ttft_spread,
    coalesce(rounds, case when kind = 'single' then 1 end) as rounds,
    case when not is_valid then 0 when kind = 'single' then 1 else coalesce(rounds_used, rounds) end as rounds_used
from measurements
where kind <> 'round'

union all by name

select * from round_medians
