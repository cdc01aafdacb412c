select provider, 100 * (1 - measured_usd_per_mtok_owned / usd_per_mtok) as saving_pct
from api_prices join frontier_targets using (model)
where target_tps = 30 and rank = 1
