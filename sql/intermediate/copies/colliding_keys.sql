-- One row per run and shared key. Of runs that are alike in everything, the first stands for the others.
-- scope: month
-- needs: shared_keys
-- linear: a key row has one run, and the windows sort them twice.
with alike as (
    select
        run_key, source, artifact, location,
        hash_key(format, kind, ended_at, latency_scale, base_model, {{ (stated_dimensions + copy_figures) | each }}) as likeness
    from reported_runs
),

-- A row that a file holds twice is the copy of the second in another, unless only one of the two restates results.
numbered as (
    select
        copy_keys.run_key, artifact_key, pattern, other_pattern, is_own, likeness, source, artifact, location,
        hash_key(key, case
            when is_peer then row_number() over (partition by hash_key(key, other_pattern, artifact_key, likeness) order by location)
        end) as key
    from copy_keys
    join alike on alike.run_key = copy_keys.run_key
    where key in (select key from shared_keys)
)

select
    run_key, artifact_key, pattern, other_pattern, is_own, key,
    row_number() over (partition by hash_key(key, pattern, likeness) order by source, artifact, location) = 1 as is_first
from numbered
