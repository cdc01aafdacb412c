-- One row per run as read. Figures that it lacks come from its requests, if it lists them all.
-- scope: month
-- linear: a run has at most one row of request figures.
{% set listed = ["requests_total", "requests_completed", "input_tokens", "output_tokens", "isl_mean", "osl_mean", "cache_hit_pct"] + latencies | reject("startingwith", "itl") | list %}
select
    {{ raw_run_columns | but(listed) | each }},
    {{ listed | each("coalesce(run.$, listed.$) as $") }},
    listed.fixed_isl, listed.fixed_osl
from stg_runs as run
left join request_figures as listed
    on listed.run_id = hex_id(run.run_key)
    and coalesce(listed.requests_completed = run.requests_completed, listed.requests_total = run.requests_total, true)
