-- One row per candidate and pattern that it may be compared with. A copy with that pattern has the same `context`,
-- which is what both say of their setup, and about the same `value`, which is the first figure that both give.
-- scope: month
-- needs: copy_candidates
-- linear: there is a pattern for each kind of file, however many runs they hold.
with patterns as (
    select distinct pattern, known, anchors, distance, depth, date is not null as is_dated from copy_candidates
),

comparable as (
    select
        own.pattern, other.pattern as other_pattern, own.distance = other.distance as is_peer,
        -- A table that restates a run has its own names for it.
        own.known & other.known & case
            when own.distance = other.distance then -1
            else bits({% for column in copy_context %}{{ column not in own_names }}{{ ", " if not loop.last }}{% endfor %})
        end as both_know,
        (own.anchors & other.anchors) & -(own.anchors & other.anchors) as anchor,
        -- Dated copies may lie anywhere, an undated table anywhere in the source, and others in each other's folders.
        case
            when own.is_dated and other.is_dated then null
            when own.distance > other.distance and not own.is_dated or other.distance > own.distance and not other.is_dated then 0
            else least(own.depth, other.depth)
        end as shared_depth
    from patterns as own
    join patterns as other on (own.anchors & other.anchors) > 0
),

anchored as (
    select
        run_key, artifact_key, pattern, other_pattern, is_peer,
        hash_key(
            pattern + other_pattern, anchor,
            case when shared_depth is not null then hash_key(source, substr_index(folder, '/', shared_depth)) end
            {% for column in copy_context %}
            , case when (both_know & {{ 2 ** loop.index0 }}) > 0 then {{ column }} end
            {% endfor %}
        ) as context,
        case anchor {% for figure in copy_anchors %}when {{ 2 ** loop.index0 }} then {{ figure }} {% endfor %}end as value,
        case
            when (anchor & bits({% for figure in copy_anchors %}{{ figure in latencies }}{{ ", " if not loop.last }}{% endfor %})) > 0
            then coalesce(latency_scale, 1)
            else 1
        end as scale
    from copy_candidates
    left join comparable using (pattern)
    where anchors > 0
)

select
    run_key, artifact_key, pattern, other_pattern, is_peer, context, value,
    -- Four decimals are enough to tell measurements apart, and drop the noise of a change of unit.
    least(printed_decimals(value / scale) - round(log10(scale)), 4) as decimals
from anchored
