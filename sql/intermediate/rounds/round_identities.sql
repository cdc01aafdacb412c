-- One row per round, and per merged measurement, with a key that the rounds of one point share:
-- source, day, every dimension and the number of requests sent.
-- scope: month
select
    run_key, artifact_key, series_key, kind, is_valid, round, isl_mean, osl_mean, isl, checkpoint, publisher, command,
    hash_key(case when offline then source || ' offline' else source end, coalesce(requests_total, requests_completed), {{ dimensions | but(["month", "model_raw", "hardware_raw"]) | each }}) as identity
from measurements
where kind = 'round' or is_merged
