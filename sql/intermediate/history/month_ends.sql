-- One row per month that is traced, with or without points. Days are counted from 1970.
-- scope: history
-- kept: view
select month, cast(cast(month || '-01' as date) + interval '1 month' as int) - 1 as last_day from traced_months
