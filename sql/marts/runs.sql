-- One row per measurement as an artifact gives it. Of several copies only the original is used, on behalf of all.
-- scope: month
-- linear: a run has at most one point.
with placed as (
    select
        run_figures.*,
        coalesce(round_points.point_key, case when makes_a_point and original_key is null then hash_key(run_figures.run_key) end) as point_key,
        coalesce(round_points.is_valid, run_figures.is_valid and makes_a_point and original_key is null) as counts,
        -- A copy is of its point's series, though it may say less.
        coalesce(round_points.point_series, case when makes_a_point and original_key is null then run_figures.series_key end) as point_series
    from run_figures
    left join round_points on round_points.run_key = coalesce(original_key, run_figures.run_key)
    where not is_merged
)

select
    *,
    hex_id(run_key) as run_id,
    hex_id(point_key) as point_id,
    hex_id(point_series) as series_id,
    hex_id(nullif(original_key, run_key)) as copy_of,
    counts and coalesce(original_key = run_key, true) as used
from placed
