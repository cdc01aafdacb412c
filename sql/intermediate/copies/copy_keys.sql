-- One row per anchor and rounding of it: its own, and each coarser one that occurs in its context.
-- scope: month
-- needs: copy_anchors
-- linear: a context has a handful of roundings.
with roundings as (
    select context, decimals
    from copy_anchors
    group by context, decimals
    qualify min(min(artifact_key)) over (partition by context) <> max(max(artifact_key)) over (partition by context)
),

scaled as (
    select
        run_key, artifact_key, pattern, other_pattern, is_peer, roundings.context, roundings.decimals,
        roundings.decimals = copy_anchors.decimals as is_own,
        value * power(10.0, roundings.decimals) + 0.5 as scaled
    from roundings
    join copy_anchors on copy_anchors.context = roundings.context and copy_anchors.decimals >= roundings.decimals
)

-- A half may have been rounded either way.
select run_key, artifact_key, pattern, other_pattern, is_peer, is_own, hash_key(context, decimals, floor(scaled + nudge)) as key
from (values (1e-6), (-1e-6)) as nudges (nudge)
join scaled on nudge > 0 or floor(scaled + nudge) < floor(scaled - nudge)
