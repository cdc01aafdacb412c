-- One row per run or prediction: how many GPUs served it. `deployed` is `all_runs` or `stg_predictions`.
-- scope: month, artifact
-- kept: view
select
    *,
    coalesce(serving, case when prefill_gpus + decode_gpus > 0 then 'disagg' end) as mode,
    -- A count has no basis if something shows that the parallelism is not the whole deployment's.
    case when gpu_count_basis is not null then coalesce(
        num_gpus,
        -- An aggregated deployment is one pool, however many roles list it.
        case when serving = 'agg' then greatest(prefill_gpus, decode_gpus) else prefill_gpus + decode_gpus end,
        -- Expert parallelism and attention data parallelism reuse the tensor-parallel GPUs, while replicas add their own.
        case when coalesce(serving, 'agg') = 'agg' then
            tp * coalesce(pp, 1) * coalesce(replicas, 1) * case when attention_dp then 1 else coalesce(dp, 1) end
        end
    ) end as gpus
from deployed
